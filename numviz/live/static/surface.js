// A 3-D surface on the canvas, seen through Plotly's camera. It stands in during a drag.

import { drawSeries, shareOnScale } from "./marks.js";
import { brightness } from "./orbit.js";

export const MARKED = [
  [140, 140, 140],
  [166, 18, 121],
];
const LIGHT_LEVELS = 50;
const shades = new WeakMap();
export const paled = (colour) => colour.map((part) => Math.round(part + 0.6 * (255 - part)));

/**
 * Each cell as its four corners' indices, and whether it lies wholly beyond the scale.
 * Those that are far from the eye come first, so that near ones cover them.
 */
export function cellsOf({ x, y, z, scale }, eye = { x: 1, y: 1 }) {
  const [low, high] = scale.range;
  const cells = [];
  const columns = farFirst(x.length - 1, eye.x);
  for (const row of farFirst(y.length - 1, eye.y)) {
    for (const column of columns) {
      const first = row * x.length + column;
      const next = first + x.length;
      const least = Math.min(z[first], z[first + 1], z[next], z[next + 1]);
      const most = Math.max(z[first], z[first + 1], z[next], z[next + 1]);
      const corners = [first, first + 1, next + 1, next];
      if (!Number.isNaN(least)) cells.push({ row, corners, isClipped: least > high || most < low });
    }
  }
  return cells;
}

function farFirst(count, eye) {
  const distance = (index) => Math.abs(index / count - 0.5 - eye);
  return [...Array(count).keys()].sort((one, other) => distance(other) - distance(one));
}

/** Clipped cells are striped, so that they do not pass for a plateau. */
export function colourOfCell({ row, corners, isClipped }, grid, share, theme) {
  const colour =
    MARKED[grid.marks?.[corners[0]] - 1] ?? theme.steps(grid.colours)[Math.round(255 * share)];
  return isClipped && row % 2 ? paled(colour) : colour;
}

export function drawSurface(pen, grid, { project, camera, view }, theme) {
  const { x, y } = grid;
  const heights = Array.from(grid.z, shareOnScale(grid.scale));
  const pixels = heights.map((share, index) =>
    project(
      (index % x.length) / (x.length - 1),
      Math.floor(index / x.length) / (y.length - 1),
      share,
    ),
  );
  for (const cell of cellsOf(grid, camera.eye)) {
    const { corners } = cell;
    const p = heights[corners[0]];
    const q = heights[corners[1]];
    const r = heights[corners[2]];
    const s = heights[corners[3]];
    const light = brightness(
      view,
      ((q + r - p - s) / 2) * (x.length - 1),
      ((r + s - p - q) / 2) * (y.length - 1),
    );
    pen.fillStyle = shaded(colourOfCell(cell, grid, (p + q + r + s) / 4, theme), light);
    const a = pixels[corners[0]];
    const c = pixels[corners[2]];
    pen.beginPath();
    // Half a pixel of overlap hides the seams.
    for (const index of corners) {
      const at = pixels[index];
      pen.lineTo(
        at[0] + Math.sign(2 * at[0] - a[0] - c[0]) / 2,
        at[1] + Math.sign(2 * at[1] - a[1] - c[1]) / 2,
      );
    }
    pen.fill();
  }
}

/** A canvas knows a string that it has met, where a new one for each cell would be parsed. */
function shaded(colour, light) {
  if (!shades.has(colour)) shades.set(colour, []);
  const level = Math.round(light * LIGHT_LEVELS);
  const lit = (part) => Math.round((part * level) / LIGHT_LEVELS);
  return (shades.get(colour)[level] ??= `rgb(${colour.map(lit)})`);
}

/** Paths and labels lie over the surface, so that a ridge never hides them. */
export function drawOnSurface(pen, { grid, labels }, series, sides, scene, theme) {
  const height = shareOnScale(grid.scale);
  const nearest = (name, share) => Math.round(share * (grid[name].length - 1));
  const pixel = (x, y, z) => {
    const [across, along] = [sides.x.share(x), sides.y.share(y)];
    if (Math.max(Math.abs(across - 0.5), Math.abs(along - 0.5)) > 0.501) return [NaN, NaN];
    z ??= grid.z[nearest("y", along) * grid.x.length + nearest("x", across)];
    return scene.project(across, along, height(z));
  };
  const box = { left: 0, top: 0, across: scene.width, up: scene.height, x: Number, y: Number };
  for (const one of series) {
    const points = Array.from(one.x, (x, index) => pixel(x, one.y[index], one.z?.[index]));
    const [x, y] = [0, 1].map((part) => points.map((point) => point[part]));
    drawSeries(pen, { ...one, x, y }, box, theme);
  }
  const placed = labels.map((label) => {
    const [x, y] = pixel(label.x, label.y);
    return { ...label, x, y };
  });
  return [
    { labels: placed, rules: [] },
    { ...box, width: scene.width },
  ];
}
