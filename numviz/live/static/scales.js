// Axis ranges and ticks. A range is [low, high] along the axis: in logarithms on a log axis.

const RAISED = { "-": "⁻", ...Object.fromEntries([..."⁰¹²³⁴⁵⁶⁷⁸⁹"].map((sign, n) => [n, sign])) };

export const along = (axis) => (axis.log ? Math.log10 : (value) => value);

export function powerText(power) {
  return power === 0 ? "1" : `10${[...String(power)].map((sign) => RAISED[sign]).join("")}`;
}

export function numberText(value, digits = 10) {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  const text =
    size && (size < 1e-3 || size >= 1e9)
      ? rounded.toExponential().replace("e+", "e")
      : rounded.toLocaleString("en", { maximumFractionDigits: 12, useGrouping: size >= 1e4 });
  return size ? text.replace(/^-/, "−") : "0";
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least * 0.999);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  const count = Math.min(Math.floor(high / step + 1e-9) - first + 1, 50);
  return Array.from({ length: Math.max(count, 0) }, (_, index) => (first + index) * step);
}

/** At most about `room` ticks, as [place along the axis, text]. */
export function ticksOf(axis, [low, high], room) {
  if (axis.ticks.length) return axis.ticks.filter(([at]) => at >= low && at <= high);
  if (axis.log && high - low > 2) {
    const step = [1, 3, 6, 9, 12, 24, 48].find((step) => (high - low) / step <= room) ?? 96;
    return multiples(step, low, high).map((power) => [power, powerText(power)]);
  }
  const [from, to] = axis.log ? [10 ** low, 10 ** high] : [low, high];
  const values = multiples(roundStep((to - from) / room), from, to);
  return values.map((value) => [along(axis)(value), numberText(value)]);
}

/** The outer edges of a grid's evenly spaced cells. */
export function edgesOf(axis, centres) {
  const [first, last] = [centres[0], centres.at(-1)].map(along(axis));
  const half = centres.length > 1 ? (last - first) / (centres.length - 1) / 2 : 0.5;
  return [first - half, last + half];
}

function extent(axis, name, series) {
  let [low, high] = [Infinity, -Infinity];
  for (const one of series) {
    for (const value of one[name]) {
      if (!Number.isFinite(value) || (axis.log && value <= 0)) continue;
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  if (low > high) return [0, 1];
  [low, high] = [low, high].map(along(axis));
  const hasBars = name === "y" && !axis.log && series.some((one) => one.kind === "bars");
  if (hasBars) [low, high] = [Math.min(low, 0), Math.max(high, 0)];
  if (high > low) return [low, high];
  return low || axis.log ? [low - Math.abs(low || 1) / 2, high + Math.abs(low || 1) / 2] : [0, 1];
}

const padded = ([low, high], below, above = below) => [
  low - (high - low) * below,
  high + (high - low) * above,
];

export function rangeOf(panel, name, series) {
  const axis = panel[name];
  if (axis.range?.every(Number.isFinite)) return axis.range.map(along(axis));
  if (panel.grid) return edgesOf(axis, panel.grid[name]);
  const [low, high] = extent(axis, name, series);
  const bar = series.find((one) => one.kind === "bars");
  if (name === "x" && bar && !axis.log) {
    const reach = (bar.size ?? 0.7) * 0.85;
    return [low - reach, high + reach];
  }
  if (panel.equal_aspect) return padded([low, high], 0.2);
  if (name === "x") return padded([low, high], series.some((one) => one.kind === "points") * 0.04);
  // A round top stays put for a while under a drag, so that it is the curve that moves.
  const step = roundStep((high - low) / 6);
  const top = high + (high - low) * (panel.labels.length ? 0.12 : 0.02);
  return padded([low, Math.ceil(top / step) * step], low === 0 && bar ? 0 : 0.04, 0);
}

/** Widen one range so that a unit is as long across as it is up. */
export function equalled(ranges, width, height) {
  const span = ([low, high]) => high - low;
  const unit = Math.max(span(ranges.x) / width, span(ranges.y) / height);
  const widen = (range, pixels) => padded(range, ((unit * pixels) / span(range) - 1) / 2);
  return { x: widen(ranges.x, width), y: widen(ranges.y, height) };
}
