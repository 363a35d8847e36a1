// Series and heat maps on the canvas. It keeps up with a drag, which Plotly cannot.

import { along, edgesOf } from "./scales.js";

const SIZES = { line: 2.4, points: 8, bars: 0.7 };
const DASHES = { solid: [], dashed: [8, 5], dotted: [2, 4] };
export const RING_WIDTH = 1.8;

export const sizeOf = (series) => series.size ?? SIZES[series.kind];
export const dashOf = (series) => DASHES[series.dash];

/** Where a value lies on a grid's colour scale, from 0 to 1. */
export function shareOnScale(scale) {
  const transform = along(scale);
  const [low, high] = scale.range.map(transform);
  return (value) => Math.min(1, Math.max(0, (transform(value) - low) / (high - low)));
}

function clipped(pen, box, draw) {
  pen.save();
  pen.beginPath();
  pen.rect(box.left, box.top, box.across, box.up);
  pen.clip();
  draw();
  pen.restore();
}

const PAINTERS = {
  line(pen, series, box) {
    let [joined, lastX, lastY] = [false, NaN, NaN];
    series.x.forEach((value, index) => {
      const [x, y] = [box.x(value), box.y(series.y[index])];
      const exists = Number.isFinite(x + y);
      // A step of under a pixel cannot be seen, and costs as much as any other.
      const isLost = joined && Math.abs(x - lastX) + Math.abs(y - lastY) < 1;
      if (exists && !isLost) {
        pen[joined ? "lineTo" : "moveTo"](x, Math.min(1e5, Math.max(-1e5, y)));
        [lastX, lastY] = [x, y];
      }
      joined = exists;
    });
    Object.assign(pen, { lineWidth: sizeOf(series), lineJoin: "bevel" });
    pen.setLineDash(dashOf(series));
    pen.stroke();
  },
  points(pen, series, box) {
    const r = sizeOf(series) / 2;
    series.x.forEach((value, index) => {
      const [x, y] = [box.x(value), box.y(series.y[index])];
      if (series.marker === "cross") {
        for (const slope of [r, -r]) {
          pen.moveTo(x - r, y - slope);
          pen.lineTo(x + r, y + slope);
        }
      } else {
        pen.moveTo(x + r, y);
        pen.arc(x, y, r, 0, 2 * Math.PI);
      }
    });
    pen.lineWidth = RING_WIDTH;
    pen[series.marker === "dot" ? "fill" : "stroke"]();
  },
  bars(pen, series, box) {
    const [half, floor] = [sizeOf(series) / 2, Math.min(box.y(0), 1e5)];
    series.x.forEach((value, index) => {
      const [from, to] = [box.x(value - half), box.x(value + half)];
      pen.rect(from, floor, to - from, box.y(series.y[index]) - floor);
    });
    pen.fill();
  },
};

export function drawSeries(pen, series, box, theme) {
  clipped(pen, box, () => {
    pen.strokeStyle = pen.fillStyle = theme.colour(series.colour);
    pen.globalAlpha = series.opacity;
    pen.beginPath();
    PAINTERS[series.kind](pen, series, box);
  });
}

function gridCorners(panel, box) {
  const [left, right] = edgesOf(panel.x, panel.grid.x).map(box.xAt);
  const [bottom, top] = edgesOf(panel.y, panel.grid.y).map(box.yAt);
  return [left, top, right - left, bottom - top];
}

export function drawHeatMap(pen, panel, box, theme) {
  const { x, y, z, scale, colours } = panel.grid;
  const [image, steps, share] = [
    new ImageData(x.length, y.length),
    theme.steps(colours),
    shareOnScale(scale),
  ];
  z.forEach((value, index) => {
    const colour = steps[Math.round(255 * share(value))];
    if (!colour) return;
    const pixel =
      4 * ((y.length - 1 - Math.floor(index / x.length)) * x.length + (index % x.length));
    image.data.set(colour, pixel);
    image.data[pixel + 3] = 255;
  });
  const cells = Object.assign(document.createElement("canvas"), {
    width: x.length,
    height: y.length,
  });
  cells.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
  clipped(pen, box, () => {
    pen.imageSmoothingEnabled = false;
    pen.drawImage(cells, ...gridCorners(panel, box));
  });
}

/** Tiles of dots and of crosses, for the two kinds of marked cell. */
export const HATCHES = [false, true].map((isCross) => {
  const tile = Object.assign(document.createElement("canvas"), { width: 7, height: 7 });
  const pen = tile.getContext("2d");
  pen.fillStyle = "#ffffff70";
  pen.fillRect(0, 0, 7, 7);
  pen.fillStyle = "#000";
  if (isCross) pen.stroke(new Path2D("M0 0L7 7M0 7L7 0"));
  else pen.fillRect(2, 2, 2, 2);
  return tile;
});

export function drawHatches(pen, panel, box) {
  const { x, y, marks } = panel.grid;
  const [left, top, across, up] = gridCorners(panel, box);
  const [width, height] = [across / x.length, up / y.length];
  HATCHES.forEach((tile, kind) => {
    clipped(pen, box, () => {
      pen.beginPath();
      for (let row = 0; row < y.length; row++) {
        const cells = marks.subarray(row * x.length, (row + 1) * x.length);
        for (
          let from = cells.indexOf(kind + 1), to;
          from >= 0;
          from = cells.indexOf(kind + 1, to)
        ) {
          for (to = from; cells[to] === kind + 1;) to++;
          pen.rect(left + from * width, top + up - (row + 1) * height, (to - from) * width, height);
        }
      }
      pen.fillStyle = pen.createPattern(tile, "repeat");
      pen.fill();
    });
  });
}
