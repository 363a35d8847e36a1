// A 3-D surface on the canvas, seen through Plotly's camera. It stands in during a drag.

import { drawSeries, shareOnScale } from "./marks.js";
import { brightness } from "./orbit.js";

export const MARKED = [
  [140, 140, 140],
  [166, 18, 121],
];
export const paled = (colour) => colour.map((part) => Math.round(part + 0.6 * (255 - part)));

/** Each cell as its four corners' indices, and whether it lies wholly beyond the scale. */
export function cellsOf({ x, y, z, scale }) {
  const [low, high] = scale.range;
  const cells = [];
  for (let row = 0; row < y.length - 1; row++) {
    for (let column = 0; column < x.length - 1; column++) {
      const first = row * x.length + column;
      const corners = [first, first + 1, first + x.length + 1, first + x.length];
      const values = corners.map((index) => z[index]);
      const isClipped = Math.min(...values) > high || Math.max(...values) < low;
      if (!values.some(Number.isNaN)) cells.push({ row, column, corners, isClipped });
    }
  }
  return cells;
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
  // Far cells first, so that near ones cover them.
  const distance = ({ row, column }) =>
    Math.abs(column / x.length - 0.5 - camera.eye.x) +
    Math.abs(row / y.length - 0.5 - camera.eye.y);
  for (const cell of cellsOf(grid).sort((one, other) => distance(other) - distance(one))) {
    const [p, q, r, s] = cell.corners.map((index) => heights[index]);
    const light = brightness(
      view,
      ((q + r - p - s) / 2) * (x.length - 1),
      ((r + s - p - q) / 2) * (y.length - 1),
    );
    const colour = colourOfCell(cell, grid, (p + q + r + s) / 4, theme);
    const corners = cell.corners.map((index) => pixels[index]);
    const [a, , c] = corners;
    pen.fillStyle = `rgb(${colour.map((part) => Math.round(part * light))})`;
    pen.beginPath();
    // Half a pixel of overlap hides the seams.
    for (const [px, py] of corners) {
      pen.lineTo(
        px + Math.sign(2 * px - a[0] - c[0]) / 2,
        py + Math.sign(2 * py - a[1] - c[1]) / 2,
      );
    }
    pen.fill();
  }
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
