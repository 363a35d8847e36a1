// @ts-check
// A panel in words: for a reader who cannot see it, and for the curves that nobody can see.

import { along, equalsText, numberText, valueAt } from "./scales.js";

const MOST_DESCRIBED = 8;
/** A recording keeps 13 binary digits, so beyond this a whole number may be a rounded one. */
const LARGEST_SURE = 2 ** 12;

/** @type {(series: {name: string, label?: string}) => string} */
export const labelOf = (series) => series.label || series.name;

/** @param {number} value */
function about(value) {
  const short = Number(value.toPrecision(3));
  if (Math.abs(value) > LARGEST_SURE && short !== value) return `about ${numberText(short)}`;
  return equalsText(value, 3).replace("= ", "").replace("≈", "about");
}

/** @type {(axis: any, value: number) => string} */
const onAxis = (axis, value) =>
  axis.ticks.find((/** @type {[number, string]} */ [at]) => at === value)?.[1] ?? about(value);

/**
 * @param {any} series
 * @param {any} panel
 */
function courseOf(series, panel) {
  const known = [...series.y.keys()].filter((i) => Number.isFinite(series.x[i] + series.y[i]));
  if (!known.length) return "";
  /** @param {number} i */
  const point = (i) => `${onAxis(panel.y, series.y[i])} at ${onAxis(panel.x, series.x[i])}`;
  if (known.length === 1) return `${labelOf(series)}: ${point(known[0])}.`;
  const lowest = known.reduce((best, i) => (series.y[i] < series.y[best] ? i : best));
  const highest = known.reduce((best, i) => (series.y[i] > series.y[best] ? i : best));
  const ends = series.kind === "line" ? [known[0], known[known.length - 1]] : [];
  const parts = [
    ends.length && `from ${point(ends[0])} to ${point(ends[1])}`,
    !ends.includes(lowest) && `lowest ${point(lowest)}`,
    !ends.includes(highest) && `highest ${point(highest)}`,
  ];
  return `${labelOf(series)}: ${parts.filter(Boolean).join(", ")}.`;
}

/**
 * What a panel shows: its axes, and the ends and extremes of its data.
 * @param {any} panel
 * @param {any[]} series
 */
export function describe(panel, series) {
  const { title, x, y, grid } = panel;
  const parts = [title && `${title}.`];
  if (grid) {
    /** @type {number[]} */
    const values = grid.z.filter(Number.isFinite).sort();
    const axes = [x.label, y.label].filter(Boolean).join(" and ");
    parts.push(
      `${grid.surface ? "A surface" : "A heat map"} of ${grid.scale.label}${axes && ` over ${axes}`}.`,
      values.length && `From ${about(values[0])} to ${about(values[values.length - 1])}.`,
    );
  } else parts.push(`${[y.label, x.label].filter(Boolean).join(" against ") || "A chart"}.`);
  const courses = series.filter((one) => one.legend).map((one) => courseOf(one, panel));
  return [...parts, ...courses.slice(0, MOST_DESCRIBED)].filter(Boolean).join(" ");
}

/**
 * Why these series, which share a name, leave no mark. Empty if they leave one.
 * @param {any[]} series
 * @param {any} panel
 * @param {{x: number[], y: number[]}} ranges
 */
function whyUnseen(series, panel, ranges) {
  const [[left, right], [low, high]] = ["x", "y"].map((name) => {
    const [from, to] = name === "x" ? ranges.x : ranges.y;
    const slack = (to - from) * 1e-6;
    return [from - slack, to + slack].map((place) => valueAt(panel[name], place));
  });
  let [isAbove, isBelow, isLeft, isRight] = [false, false, false, false];
  let isInfinite = false;
  for (const { x, y, kind } of series) {
    for (let i = 0; i < x.length; i++) {
      isInfinite ||= Math.abs(y[i]) === Infinity;
      if (Number.isNaN(x[i]) || !Number.isFinite(y[i])) continue;
      if (kind === "bars") return "";
      if (x[i] < left) isLeft = true;
      else if (x[i] > right) isRight = true;
      else if (y[i] > high) isAbove = true;
      else if (y[i] < low) isBelow = true;
      else return "";
      // A line between two sides may pass through.
      if (kind === "line" && ((isAbove && isBelow) || (isLeft && isRight))) return "";
    }
  }
  if (isInfinite && !isAbove && !isBelow) return "is infinite here";
  if (isInfinite) return "is infinite, or lies outside this chart";
  if (isAbove && !isBelow) return "lies above this chart";
  if (isBelow && !isAbove) return "lies below this chart";
  return isAbove || isLeft || isRight ? "lies outside this chart" : "has no value here";
}

/**
 * A line for each named series that cannot be seen, and whether nothing at all can.
 * @param {any} panel
 * @param {any[]} series Those that are not hidden.
 * @param {{x: number[], y: number[]}} ranges
 * @returns {{lines: string[], isEmpty: boolean}}
 */
export function absences(panel, series, ranges) {
  if (panel.grid) {
    const place = along(panel.grid.scale);
    const isEmpty = panel.grid.z.every((/** @type {number} */ z) => Number.isNaN(place(z)));
    return { lines: isEmpty && !panel.labels.length ? ["No value anywhere here"] : [], isEmpty };
  }
  const drawn = series.filter((one) => one.x.length);
  if (!drawn.length) {
    const isHidden = series.length < panel.series.length;
    const line = isHidden ? "All hidden: press a name above to show it" : "Nothing to draw";
    return { lines: panel.labels.length && !isHidden ? [] : [line], isEmpty: true };
  }
  const groups = [...new Set(drawn.map((one) => one.name))].map((name) => {
    const group = drawn.filter((one) => one.name === name);
    return { group, why: whyUnseen(group, panel, ranges) };
  });
  const isEmpty = groups.every(({ why }) => why);
  const unseen = groups.filter(({ group, why }) => why && (isEmpty || group.some((s) => s.legend)));
  return { lines: unseen.map(({ group, why }) => `${labelOf(group[0])} ${why}`), isEmpty };
}
