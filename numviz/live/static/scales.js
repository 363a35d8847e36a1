// Axis ranges and ticks. A range is [low, high] along the axis: in logarithms on a log axis.

const RAISED = { "-": "⁻", ...Object.fromEntries([..."⁰¹²³⁴⁵⁶⁷⁸⁹"].map((sign, n) => [n, sign])) };
const DECADE_STEPS = [1, 2, 3, 6, 9, 12, 24, 48];
const GROUPED = new Intl.NumberFormat("en", { maximumFractionDigits: 12 });

export function along(axis) {
  if (axis.symlog) return (value) => Math.asinh(value / axis.symlog) / Math.LN10;
  return axis.log ? Math.log10 : (value) => value;
}

/** The value at a place along the axis. */
export function valueAt(axis, place) {
  if (axis.symlog) return Math.sinh(place * Math.LN10) * axis.symlog;
  return axis.log ? 10 ** place : place;
}

export function powerText(power) {
  return power === 0 ? "1" : `10${[...String(power)].map((sign) => RAISED[sign]).join("")}`;
}

export function numberText(value, digits = 10) {
  // A half rounds away from zero, as in Python, even if its float lies just below it.
  const rounded = Number((value * (1 + 1e-15)).toPrecision(digits));
  const size = Math.abs(rounded);
  const sign = rounded < 0 ? "−" : "";
  if (!size || (size >= 1e-3 && size < 1e9))
    return sign + (size < 1e4 ? size : GROUPED.format(size));
  const [digit, power] = size.toExponential().split("e");
  return `${sign}${digit === "1" ? "" : `${digit}×`}${powerText(Number(power))}`;
}

/** "= 0.25", or "≈ 0.333333" where digits were dropped. */
export function equalsText(value, digits = 6) {
  if (Number.isNaN(value)) return "has no value";
  if (!Number.isFinite(value)) return value > 0 ? "= ∞" : "= −∞";
  if (Number.isInteger(value) && Math.abs(value) < 1e9) return `= ${numberText(value)}`;
  return `${Number(value.toPrecision(digits)) === value ? "=" : "≈"} ${numberText(value, digits)}`;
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

function evenTicks(from, to, room) {
  const values = multiples(roundStep((to - from) / room), from, to);
  return values.map((value) => [value, numberText(value, 14)]);
}

// A long axis counts in thousands.
const decadeStep = (decades, room) =>
  DECADE_STEPS.find((step) => (step !== 2 || decades < 8.999) && decades / step <= room + 1e-9) ?? 96;
const powerTick = (power) => [Number(`1e${power}`), powerText(power)];

function logTicks(from, to, room) {
  const [low, high] = [from, to].map(Math.log10);
  const decades = high - low;
  if (decades < 0.999) return evenTicks(from, to, room);
  const hasRoom = decades < 3.001 && 3 * decades <= room + 1e-9;
  if (!hasRoom && decades > 1.999) {
    const powers = multiples(decadeStep(decades, room), low, high).map(powerTick);
    const isEveryday = low > -3.5 && high < 4.5;
    return isEveryday ? powers.map(([value]) => [value, numberText(value)]) : powers;
  }
  return multiples(1, low - 1, high)
    .flatMap((power) => (hasRoom ? [1, 2, 5] : [1, 3]).map((digit) => Number(`${digit}e${power}`)))
    .filter((value) => value >= from * (1 - 1e-9) && value <= to * (1 + 1e-9))
    .map((value) => [value, numberText(value)]);
}

const mirrored = (ticks) => ticks.map(([value, text]) => [-value, `−${text}`]).reverse();

function symlogTicks(axis, from, to, room) {
  if (from >= axis.symlog) return logTicks(from, to, room);
  if (to <= -axis.symlog) return mirrored(logTicks(-to, -from, room));
  const place = along(axis);
  const decades = place(to) - place(from);
  const upTo = (end) =>
    multiples(decadeStep(decades, room), Math.log10(axis.symlog), Math.log10(Math.max(end, 0)))
      .map(powerTick)
      .filter(([value]) => place(value) >= (0.6 * decades) / room);
  const zero = from <= 0 && to >= 0 ? [[0, "0"]] : [];
  const ticks = [...mirrored(upTo(-from)), ...zero, ...upTo(to)];
  return ticks.length > 2 || decades > 2 ? ticks : evenTicks(from, to, room);
}

/** At most about `room` ticks, as [place along the axis, text]. Images follow the same rule. */
export function ticksOf(axis, [low, high], room) {
  const placed = (ticks) => ticks.map(([value, text]) => [along(axis)(value), text]);
  if (axis.ticks.length) return placed(axis.ticks).filter(([at]) => at >= low && at <= high);
  const [from, to] = [low, high].map((place) => valueAt(axis, place));
  const ticks = axis.symlog
    ? symlogTicks(axis, from, to, room)
    : (axis.log ? logTicks : evenTicks)(from, to, room);
  return placed(ticks);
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
  if (axis.log || axis.symlog) return [low - 1, high + 1];
  return low ? [low - Math.abs(low) / 2, high + Math.abs(low) / 2] : [0, 1];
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
  if (name === "x" && bar && !axis.log && !axis.symlog) {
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
