// @ts-check
// The box around a 3-D surface: its floor and far walls, and the words along its three axes.

import { along, ticksOf } from "./scales.js";

/**
 * @typedef {ReturnType<typeof import("./orbit.js").sceneOf>} Scene
 * @typedef {{label: string, share: (value: number) => number, ticks: [number, string][]}} Side
 * @typedef {Record<"x" | "y" | "z", Side>} Sides
 */

/**
 * The three axes of a panel with a surface. Places along them are shares, from 0 to 1.
 * @param {any} panel
 * @param {number} room About how many ticks fit along one.
 * @returns {Sides}
 */
export function sidesOf({ x, y, grid }, room) {
  /** @type {(axis: any, values: number[]) => Side} */
  const side = (axis, values) => {
    const place = along(axis);
    const [low, high] = [place(values[0]), place(values[values.length - 1])];
    /** @type {[number, string][]} */
    const ticks = ticksOf(axis, [low, high], room);
    return {
      label: axis.label,
      share: (value) => (place(value) - low) / (high - low),
      ticks: ticks.map(([at, text]) => [(at - low) / (high - low), text]),
    };
  };
  return { x: side(x, grid.x), y: side(y, grid.y), z: side(grid.scale, grid.scale.range) };
}

/** @param {Scene} scene The ends of x and of y that face the viewer. */
const nearEnds = ({ camera }) => [Number(camera.eye.x > 0), Number(camera.eye.y > 0)];

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Sides} sides
 * @param {Scene} scene
 * @param {any} theme
 */
export function drawWalls(pen, sides, scene, theme) {
  const [x, y] = nearEnds(scene);
  const [farX, farY] = [1 - x, 1 - y];
  /** @param {...number[]} points */
  const through = (...points) =>
    pen.stroke(new Path2D(`M${points.map(([a, b, c]) => scene.project(a, b, c)).join("L")}`));
  Object.assign(pen, { strokeStyle: theme.wall, lineWidth: 1 });
  for (const [at] of sides.x.ticks) through([at, y, 0], [at, farY, 0], [at, farY, 1]);
  for (const [at] of sides.y.ticks) through([x, at, 0], [farX, at, 0], [farX, at, 1]);
  for (const [at] of sides.z.ticks) through([x, farY, at], [farX, farY, at], [farX, y, at]);
}

/**
 * Ticks and titles, outside the box's two near edges and its leftmost upright one.
 * @param {CanvasRenderingContext2D} pen
 * @param {Sides} sides
 * @param {Scene} scene
 * @param {any} theme
 */
export function drawSides(pen, sides, scene, theme) {
  const { project } = scene;
  const [x, y] = nearEnds(scene);
  const [a, b] = project(x, 1 - y, 0)[0] < project(1 - x, y, 0)[0] ? [x, 1 - y] : [1 - x, y];
  /** @type {[Side, (at: number) => number[]][]} */
  const edges = [
    [sides.z, (at) => project(a, b, at)],
    [sides.x, (at) => project(at, y, 0)],
    [sides.y, (at) => project(x, at, 0)],
  ];
  /** @type {number[][]} */
  const written = [];
  const em = theme.size;
  const middle = project(0.5, 0.5, 0.3);
  pen.save();
  pen.font = `${0.92 * em}px ${theme.font}`;
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", fillStyle: theme.text });
  Object.assign(pen, { strokeStyle: theme.colour("grey"), lineWidth: 1 });
  for (const [side, point] of edges) {
    const [from, to, half] = [0, 1, 0.5].map(point);
    pen.stroke(new Path2D(`M${from}L${to}`));
    const angle = Math.atan((to[1] - from[1]) / (to[0] - from[0]));
    const way = Math.sign(
      (half[1] - middle[1]) * Math.cos(angle) - (half[0] - middle[0]) * Math.sin(angle),
    );
    const out = [-way * Math.sin(angle), way * Math.cos(angle)];
    /** @type {(at: number[], pixels: number) => number[]} */
    const moved = (at, pixels) => [at[0] + out[0] * pixels, at[1] + out[1] * pixels];
    let reach = 0;
    for (const [at, text] of side.ticks) {
      const { width } = pen.measureText(text);
      const depth = Math.abs(out[0]) * width + Math.abs(out[1]) * em;
      const [left, top] = moved(point(at), 5 + depth / 2);
      const clashes = written.some(
        ([l, t, w]) => Math.abs(l - left) < (w + width) / 2 + 2 && Math.abs(t - top) < em,
      );
      pen.stroke(new Path2D(`M${point(at)}L${moved(point(at), 4)}`));
      if (clashes) continue;
      written.push([left, top, width]);
      pen.fillText(text, left, top);
      reach = Math.max(reach, depth);
    }
    const [left, top] = moved(half, reach + 1.1 * em);
    pen.save();
    pen.translate(Math.max(left, 0.6 * em), Math.min(top, scene.height - 0.6 * em));
    pen.rotate(side === sides.z && angle > 0 ? angle - Math.PI : angle);
    pen.font = `${em}px ${theme.font}`;
    pen.fillText(side.label, 0, 0, scene.height * 0.7);
    pen.restore();
  }
  pen.restore();
}
