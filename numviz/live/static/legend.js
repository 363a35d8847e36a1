// The key above a chart: series to switch on and off, the colour scale, and the hatches.

import { el } from "./dom.js";
import { HATCHES, drawSeries, sizeOf } from "./marks.js";
import { along, ticksOf } from "./scales.js";
import { MARKED } from "./surface.js";

function swatch(draw) {
  const canvas = el("canvas.swatch", { width: 52, height: 28 });
  const pen = canvas.getContext("2d");
  pen.scale(2, 2);
  draw(pen);
  return canvas;
}

function seriesSwatch(series, theme) {
  const box = { left: 0, top: 0, across: 26, up: 14, x: (x) => x, y: (y) => 13 - y };
  const shape = {
    line: { x: [0, 26], y: [6, 6], size: Math.min(sizeOf(series), 6) },
    points: { x: [13], y: [6], size: 8 },
    bars: { x: [13], y: [12], size: 14 },
  }[series.kind];
  return swatch((pen) => drawSeries(pen, { ...series, ...shape }, box, theme));
}

function colourBar({ scale, colours }, theme) {
  const [low, high] = scale.range.map(along(scale));
  const bar = el("span.colours");
  bar.style.background = `linear-gradient(to right, ${theme.scales[colours]})`;
  for (const [at, text] of ticksOf(scale, [low, high], 4)) {
    bar.append(el("span", { style: `left: ${(100 * (at - low)) / (high - low)}%` }, text));
  }
  return el("span.key", {}, scale.label, bar);
}

function hatchKey(name, tile, isSurface) {
  const fill = (pen) => {
    for (const style of ["#fff", isSurface ? MARKED : pen.createPattern(tile, "repeat")]) {
      pen.fillStyle = style;
      pen.fillRect(0, 0, 26, 14);
    }
  };
  return el("span.key", {}, swatch(fill), name);
}

export class Legend {
  element = el("div.legend");
  hidden = new Set();

  constructor(onToggle) {
    this.onToggle = onToggle;
  }

  draw(panels, theme) {
    const named = new Map();
    for (const series of panels.flatMap((panel) => panel.series)) {
      if (series.legend && !named.has(series.name)) named.set(series.name, series);
    }
    const grid = panels.find((panel) => panel.grid)?.grid;
    const looks = [...named.values()].map(({ name, colour, kind, dash }) => [
      name,
      colour,
      kind,
      dash,
    ]);
    const content = JSON.stringify([
      looks,
      grid?.scale,
      grid?.mark_names,
      grid?.surface,
      theme.text,
    ]);
    if (content === this.content) return;
    this.content = content;
    this.element.replaceChildren(
      ...[...named.values()].map((series) => this.toggle(series, theme)),
      ...(grid ? [colourBar(grid, theme)] : []),
      ...(grid?.mark_names ?? []).map((name, kind) => hatchKey(name, HATCHES[kind], grid.surface)),
    );
  }

  toggle(series, theme) {
    const { name } = series;
    const properties = {
      type: "button",
      title: "Show or hide",
      ariaPressed: !this.hidden.has(name),
    };
    const key = el("button.key", properties, seriesSwatch(series, theme), name);
    key.onclick = () => {
      if (!this.hidden.delete(name)) this.hidden.add(name);
      key.ariaPressed = !this.hidden.has(name);
      this.onToggle();
    };
    return key;
  }
}
