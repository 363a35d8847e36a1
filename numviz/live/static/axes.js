// A panel's frame on the canvas: where the plot lies, its ticks, and the words on and around it.

import { along, equalled, ticksOf } from "./scales.js";

const SIDES = {
  centre: [0, 0, "center", 0.5],
  left: [-9, 0, "right", 0.5],
  right: [9, 0, "left", 0.5],
  above: [0, -6, "center", 1],
  below: [0, 9, "center", 0],
};
const TILT = 0.7;

/** Whether each tick's text is clear of the one before. */
const areApart = (ticks, pixel, sizeOf) =>
  ticks.every(
    ([at, text], i) =>
      !i ||
      Math.abs(pixel(at) - pixel(ticks[i - 1][0])) >= (sizeOf(text) + sizeOf(ticks[i - 1][1])) / 2,
  );

/** As many ticks as fit without touching: first rounder ones, then every second, third, … */
export function fittingTicks(axis, range, room, length, sizeOf) {
  const pixel = (at) => (length * at) / (range[1] - range[0]);
  let ticks = ticksOf(axis, range, room);
  for (let more = room + 1; ticks.length < 2 && more < 3 * room; more++) {
    ticks = ticksOf(axis, range, more);
  }
  for (let less = room * 0.85; less > 1.5 && !areApart(ticks, pixel, sizeOf); less *= 0.85) {
    const fewer = ticksOf(axis, range, less);
    if (fewer.length > 1) ticks = fewer;
  }
  for (let every = 1; ; every++) {
    const some = ticks.filter((_, index) => index % every === 0);
    if (areApart(some, pixel, sizeOf)) return some;
  }
}

/** Measure a panel. `x` and `y` of the result take a value to its pixel. */
export function layOut(pen, panel, ranges, width, height, theme) {
  pen.font = `${theme.size}px ${theme.font}`;
  const em = theme.size;
  const widthOf = (text) => pen.measureText(text).width;
  const widest = (ticks) => Math.max(0, ...ticks.map(([, text]) => widthOf(text)));
  const yRoom = Math.max(panel.small ? 3 : 4, height / em / 4.2);
  const labelRoom = panel.y.label ? 1.5 * em : 0;
  const left = Math.max(widest(ticksOf(panel.y, ranges.y, yRoom)), 2.2 * em) + labelRoom + 8;
  const across = width - left - em;
  const named = panel.x.ticks;
  const pixel = (at) => (across * at) / (ranges.x[1] - ranges.x[0]);
  const tilted =
    named.length > 0 && !areApart(ticksOf(panel.x, ranges.x), pixel, (text) => widthOf(text) + 6);
  const tickRoom = tilted ? Math.min(widest(named) * Math.sin(TILT) + em, height / 3) : 1.4 * em;
  const top = panel.title ? 2 * em : 0.8 * em;
  const up = height - top - tickRoom - (panel.x.label ? 1.9 : 0.6) * em;
  if (panel.equal_aspect) ranges = equalled(ranges, across, up);
  const xSize = (text) => (tilted ? 1.3 * em : widthOf(text) + (named.length ? 6 : 0.7 * em));
  const xTicks = fittingTicks(panel.x, ranges.x, Math.max(3, across / em / 3.4), across, xSize);
  const share = ([low, high], place) => (place - low) / (high - low);
  const xAt = (place) => left + across * share(ranges.x, place);
  const yAt = (place) => top + up * (1 - share(ranges.y, place));
  // 0 on a log axis lies far outside the plot, so that a line to it runs off the edge.
  const placed = (axis, at) => {
    const transform = along(axis);
    return (value) => at(axis.log && value <= 0 ? -1e3 : transform(value));
  };
  return {
    ...{ width, height, left, top, across, up, ranges, tilted, xTicks, xAt, yAt },
    yTicks: fittingTicks(
      panel.y,
      ranges.y,
      yRoom,
      up,
      () => (panel.y.ticks.length ? 0.8 : 1.15) * em,
    ),
    x: placed(panel.x, xAt),
    y: placed(panel.y, yAt),
  };
}

function line(pen, x0, y0, x1, y1) {
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  pen.stroke();
}

function turnedText(pen, text, x, y, angle, longest) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(-angle);
  pen.fillText(text, 0, 0, longest);
  pen.restore();
}

export function drawAxes(pen, panel, box, theme) {
  const { left, top, across, up } = box;
  const [bottom, middle, em] = [top + up, left + across / 2, theme.size];
  Object.assign(pen, { fillStyle: theme.text, strokeStyle: theme.faint, lineWidth: 1 });
  Object.assign(pen, { textBaseline: "middle", textAlign: "right" });
  for (const [place, text] of box.yTicks) {
    const y = Math.round(box.yAt(place)) + 0.5;
    if (!panel.grid) line(pen, left, y, left + across, y);
    pen.fillText(text, left - 6, y);
  }
  pen.textAlign = box.tilted ? "right" : "center";
  for (const [place, text] of box.xTicks) {
    const x = Math.round(box.xAt(place)) + 0.5;
    if (!panel.grid && !panel.x.ticks.length) line(pen, x, top, x, bottom);
    const overhang = Math.max(0, x + pen.measureText(text).width / 2 - box.width);
    if (box.tilted) turnedText(pen, text, x + 3, bottom + 0.7 * em, TILT);
    else pen.fillText(text, x - overhang, bottom + em);
  }
  pen.strokeStyle = theme.colour("grey");
  line(pen, left, Math.round(bottom) + 0.5, left + across, Math.round(bottom) + 0.5);
  pen.textAlign = "center";
  pen.fillText(panel.x.label, middle, box.height - 0.8 * em, across + 2 * em);
  drawTitle(pen, panel.title, middle, across + 2 * em, theme);
  turnedText(pen, panel.y.label, 0.7 * em, top + up / 2, Math.PI / 2, up + 2 * top);
}

export function drawTitle(pen, title, middle, longest, theme) {
  pen.save();
  Object.assign(pen, { fillStyle: theme.text, textAlign: "center", textBaseline: "middle" });
  pen.font = `600 ${theme.size * 1.07}px ${theme.font}`;
  pen.fillText(title, middle, 0.9 * theme.size, longest);
  pen.restore();
}

export function drawWords(pen, panel, box, theme) {
  const { left, top, across, up } = box;
  const inside = (x, y) =>
    Math.abs(x - left - across / 2) <= across / 2 + 1 && Math.abs(y - top - up / 2) <= up / 2 + 1;
  const lineHeight = 1.2 * theme.size;
  const taken = [];
  const startOf = (width, x, align) => {
    const start = x - width * { left: 0, center: 0.5, right: 1 }[align];
    return Math.max(left + 2, Math.min(start, box.width - width - 1));
  };
  // Words that would cover earlier ones move up or down by whole lines. A cell's words stay in it.
  const writeClear = (lines, x, y, align, colour) => {
    const width = Math.max(...lines.map((text) => pen.measureText(text).width));
    const [from, height] = [startOf(width, x, align), lines.length * lineHeight - 3];
    const isClear = (at) =>
      at >= 0 &&
      taken.every(
        ([x0, y0, x1, y1]) => from >= x1 || from + width <= x0 || at >= y1 || at + height <= y0,
      );
    const shifts = panel.grid ? [] : [0, -1, 1, -2, 2];
    const first = shifts.map((shift) => y + shift * lineHeight).find(isClear) ?? y;
    if (width) taken.push([from, first, from + width, first + height]);
    lines.forEach((text, index) => write(text, x, first + (index + 0.5) * lineHeight, align, colour));
  };
  const write = (text, x, y, align, colour) => {
    const from = startOf(pen.measureText(text).width, x, align);
    Object.assign(pen, { strokeStyle: theme.background, fillStyle: colour, lineWidth: 3 });
    Object.assign(pen, { textAlign: "left", lineJoin: "round" });
    if (!panel.grid || !panel.x.ticks.length) pen.strokeText(text, from, y);
    pen.fillText(text, from, y);
  };
  pen.textBaseline = "middle";
  if (panel.grid) {
    // Gaps between named cells.
    Object.assign(pen, { strokeStyle: theme.background, lineWidth: 3 });
    for (const [at] of panel.x.ticks.slice(1))
      line(pen, box.x(at - 0.5), top, box.x(at - 0.5), top + up);
    for (const [at] of panel.y.ticks.slice(1))
      line(pen, left, box.y(at - 0.5), left + across, box.y(at - 0.5));
  }
  for (const rule of panel.rules) {
    const upright = rule.axis === "x";
    const [x, y] = upright ? [box.x(rule.at), top] : [left, box.y(rule.at)];
    if (!inside(x, y)) continue;
    Object.assign(pen, { strokeStyle: theme.colour("grey"), lineWidth: 1.3 });
    pen.setLineDash([2, 3]);
    line(pen, x, y, upright ? x : left + across, upright ? top + up : y);
    pen.setLineDash([]);
    writeClear([rule.label], x + 5, y + 0.15 * theme.size, "left", theme.text);
  }
  for (const label of panel.labels) {
    const [x, y] = [box.x(label.x), box.y(label.y)];
    if (label.y === null || !inside(x, y)) continue;
    const [right, down, align, raised] = SIDES[label.side];
    const lines = [...(label.hint ? [label.hint] : []), ...label.text.split("\n")];
    const first = y + down - raised * lines.length * lineHeight;
    writeClear(lines, x + right, first, align, theme.colour(label.colour));
  }
}

/** Say what cannot be seen: in the middle of an empty panel, or else in a corner. */
export function drawAbsences(pen, { lines, isEmpty }, { left, top, across, up }, theme) {
  const shown = lines.length > 4 ? [...lines.slice(0, 3), `and ${lines.length - 3} more`] : lines;
  const step = 1.3 * theme.size;
  const x = left + (isEmpty ? across / 2 : across - 4);
  const first =
    top + (isEmpty ? (up - step * (shown.length - 1)) / 2 : up - step * (shown.length - 0.4));
  Object.assign(pen, { strokeStyle: theme.background, fillStyle: theme.text, lineWidth: 4 });
  Object.assign(pen, { textAlign: isEmpty ? "center" : "right", textBaseline: "middle" });
  shown.forEach((text, index) => {
    pen.strokeText(text, x, first + step * index, across - 8);
    pen.fillText(text, x, first + step * index, across - 8);
  });
}
