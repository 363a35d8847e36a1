// @ts-check
// How one looks at a 3-D surface. All surfaces of a chart share one view, so they turn together.

/**
 * @typedef {{turn: number, tilt: number, zoom: number}} View Angles are in radians.
 * @typedef {{x: number, y: number, z: number}} Point
 * @typedef {{eye: Point, center: Point, up: Point}} Camera As Plotly takes it.
 * @typedef {(x: number, y: number, z: number) => number[]} Projection Takes shares of the box's
 *   three sides, each from 0 to 1, to a pixel.
 */

export const BOX = { x: 1, y: 1, z: 0.7 };
/** @type {View} */
export const FIRST_VIEW = { turn: -2.2, tilt: 0.52, zoom: 1 };
const FIELD_OF_VIEW = Math.PI / 4; // Plotly's
const RADIANS_PER_PIXEL = 0.008;
const CENTRE = { x: 0, y: 0, z: -0.14 };
const CORNERS = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => [bits & 1, (bits >> 1) & 1, bits >> 2]);

/** @type {(value: number, low: number, high: number) => number} */
const between = (value, low, high) => Math.min(high, Math.max(low, value));

/**
 * The view after a drag by so many pixels. It stays above the floor.
 * @param {View} view
 * @param {number} right
 * @param {number} down
 * @param {number} [closer] A factor on the zoom.
 * @returns {View}
 */
export function turned(view, right, down, closer = 1) {
  return {
    turn: view.turn - right * RADIANS_PER_PIXEL,
    tilt: between(view.tilt + down * RADIANS_PER_PIXEL, 0.05, 1.45),
    zoom: between(view.zoom * closer, 0.6, 2),
  };
}

/**
 * @param {View} view
 * @param {number} distance
 * @param {{width: number, height: number, top: number}} area
 * @returns {{camera: Camera, project: Projection}}
 */
function seenFrom({ turn, tilt }, distance, { width, height, top }) {
  const [cos, sin, level, rise] = [Math.cos(turn), Math.sin(turn), Math.cos(tilt), Math.sin(tilt)];
  const focus = (height - top) / 2 / Math.tan(FIELD_OF_VIEW / 2);
  const eye = {
    x: distance * level * cos,
    y: distance * level * sin,
    z: distance * rise + CENTRE.z,
  };
  return {
    camera: { eye, center: { ...CENTRE }, up: { x: 0, y: 0, z: 1 } },
    project(xShare, yShare, zShare) {
      const [x, y] = [(xShare - 0.5) * BOX.x, (yShare - 0.5) * BOX.y];
      const [z, forward] = [(zShare - 0.5) * BOX.z - CENTRE.z, x * cos + y * sin];
      const scale = focus / (distance - forward * level - z * rise);
      return [
        width / 2 + (y * cos - x * sin) * scale,
        (height + top) / 2 - (z * level - forward * rise) * scale,
      ];
    },
  };
}

/**
 * Stand as near as leaves room for the labels, however the box is turned.
 * @param {View} view
 * @param {number} width
 * @param {number} height
 * @param {number} em
 */
export function sceneOf(view, width, height, em) {
  const area = { width, height, top: 2 * em };
  /** @param {number} distance */
  const fits = (distance) => {
    const { project } = seenFrom({ ...view, turn: Math.PI / 4 }, distance, area);
    return CORNERS.map(([x, y, z]) => project(x, y, z)).every(
      ([x, y]) => Math.abs(x - width / 2) < width / 2 - 3.7 * em && y > area.top && y < height - em,
    );
  };
  let distance = 1.5;
  while (distance < 20 && !fits(distance)) distance *= 1.01;
  return { ...area, view, ...seenFrom(view, distance / view.zoom, area) };
}

/**
 * How bright a face is that rises so much over the box's length along x and along y.
 * The light comes from above the viewer's left shoulder.
 * @param {View} view
 * @param {number} xRise
 * @param {number} yRise
 */
export function brightness({ turn }, xRise, yRise) {
  const [x, y] = [-xRise * BOX.z, -yRise * BOX.z];
  const facing = 0.6 * (x * Math.cos(turn - 0.7) + y * Math.sin(turn - 0.7)) + 0.8;
  return 0.66 + 0.38 * Math.max(0, facing / Math.sqrt(x * x + y * y + 1));
}
