// A 3-D surface on the canvas, seen through Plotly's camera. It stands in during a drag.

import { shareOnScale } from "./marks.js";
import { along, ticksOf } from "./scales.js";

export const BOX = { x: 1, y: 1, z: 0.7 };
export const FIRST_CAMERA = {
  eye: { x: -1.15, y: -1.6, z: 0.95 },
  center: { x: 0, y: 0, z: -0.2 },
  up: { x: 0, y: 0, z: 1 },
};
export const MARKED = "#8c8c8c";
const FIELD_OF_VIEW = Math.PI / 4;

const vector = ({ x, y, z }) => [x, y, z];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const unit = (a) => a.map((part) => part / Math.hypot(...a));
const cross = (a, b) =>
  [0, 1, 2].map((i) => a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);

/** Takes shares of the box's three sides, each from 0 to 1, to a pixel. */
function projector(camera, width, top, height) {
  const eye = vector(camera.eye);
  const ahead = unit(vector(camera.center).map((part, i) => part - eye[i]));
  const right = unit(cross(ahead, vector(camera.up)));
  const up = cross(right, ahead);
  const focus = (height - top) / 2 / Math.tan(FIELD_OF_VIEW / 2);
  return (x, y, z) => {
    const point = [
      (x - 0.5) * BOX.x - eye[0],
      (y - 0.5) * BOX.y - eye[1],
      (z - 0.5) * BOX.z - eye[2],
    ];
    const scale = focus / dot(point, ahead);
    return [width / 2 + dot(point, right) * scale, (height + top) / 2 - dot(point, up) * scale];
  };
}

function drawFloor(pen, panel, project, camera, theme) {
  Object.assign(pen, { strokeStyle: theme.colour("grey"), fillStyle: theme.text, lineWidth: 1 });
  for (const [name, other] of ["xy", "yx"]) {
    const [low, high] = [panel.grid[name][0], panel.grid[name].at(-1)].map(along(panel[name]));
    const at = (share, across) =>
      name === "x" ? project(share, across, 0) : project(across, share, 0);
    for (const [place, text] of ticksOf(panel[name], [low, high], 4)) {
      const share = (place - low) / (high - low);
      pen.stroke(new Path2D(`M${at(share, 0)}L${at(share, 1)}`));
      pen.fillText(text, ...at(share, camera.eye[other] < 0 ? -0.12 : 1.12));
    }
  }
}

export function drawSurface(pen, panel, camera, width, height, theme) {
  const { x, y, z, marks, scale, colours } = panel.grid;
  const project = projector(camera, width, 2 * theme.size, height);
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
  drawFloor(pen, panel, project, camera, theme);
  const heights = Array.from(z, shareOnScale(scale));
  const corners = heights.map((share, index) =>
    project(
      (index % x.length) / (x.length - 1),
      Math.floor(index / x.length) / (y.length - 1),
      share,
    ),
  );
  const fills = theme.steps(colours).map((colour) => `rgb(${colour})`);
  // Far cells first, so that near ones cover them.
  const inOrder = (count, eye) =>
    Array.from({ length: count - 1 }, (_, i) => (eye < 0 ? count - 2 - i : i));
  for (const row of inOrder(y.length, camera.eye.y)) {
    for (const column of inOrder(x.length, camera.eye.x)) {
      const first = row * x.length + column;
      const cell = [first, first + 1, first + x.length + 1, first + x.length];
      const mean = cell.reduce((sum, index) => sum + heights[index], 0) / 4;
      const [a, , c] = cell.map((index) => corners[index]);
      pen.fillStyle = marks?.[first] ? MARKED : fills[Math.round(255 * mean)];
      pen.beginPath();
      // Half a pixel of overlap hides the seams.
      for (const [px, py] of cell.map((index) => corners[index])) {
        pen.lineTo(
          px + Math.sign(2 * px - a[0] - c[0]) / 2,
          py + Math.sign(2 * py - a[1] - c[1]) / 2,
        );
      }
      pen.fill();
    }
  }
}
