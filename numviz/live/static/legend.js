// The key above a chart: series to switch on and off, the colour scale, and the hatches.

import { el } from "./dom.js";
import { fittingTicks } from "./axes.js";
import { HATCHES, drawSeries, sizeOf } from "./marks.js";
import { along } from "./scales.js";
import { MARKED, cellsOf, paled } from "./surface.js";
import { labelOf } from "./words.js";

function swatch(draw) {
  const canvas = el("canvas.swatch", { width: 52, height: 28, ariaHidden: true });
  const pen = canvas.getContext("2d");
  pen.scale(2, 2);
  draw(pen);
  return canvas;
}

function seriesSwatch(series, theme) {
  const box = { left: 0, top: 0, across: 26, up: 14, x: (x) => x, y: (y) => 13 - y };
  const shape = {
    line: { x: [0, 26], y: [6, 6], size: Math.max(1.5, Math.min(sizeOf(series), 6)) },
    points: { x: [13], y: [6], size: 8 },
    bars: { x: [13], y: [12], size: 14 },
  }[series.kind];
  return swatch((pen) => drawSeries(pen, { ...series, ...shape }, box, theme));
}

function colourBar({ scale, colours }, theme) {
  const [low, high] = scale.range.map(along(scale));
  const bar = el("span.colours");
  bar.style.background = `linear-gradient(to right, ${theme.scales[colours]})`;
  for (const [at, text] of fittingTicks(scale, [low, high], 5, 30, (text) => text.length + 1)) {
    bar.append(el("span", { style: `left: ${(100 * (at - low)) / (high - low)}%` }, text));
  }
  return el("span.key", {}, scale.label, bar);
}

function hatchKey(name, kind, isSurface) {
  const fill = (pen) => {
    for (const style of [
      "#fff",
      isSurface ? `rgb(${MARKED[kind]})` : pen.createPattern(HATCHES[kind], "repeat"),
    ]) {
      pen.fillStyle = style;
      pen.fillRect(0, 0, 26, 14);
    }
  };
  return el("span.key", {}, swatch(fill), name);
}

function clippedKey({ colours }, theme) {
  const steps = theme.steps(colours);
  const stripes = (pen) => {
    for (let stripe = 0; stripe < 8; stripe++) {
      const colour = steps.at(stripe < 4 ? 0 : -1);
      pen.fillStyle = `rgb(${stripe % 2 ? paled(colour) : colour})`;
      pen.fillRect(stripe < 4 ? 0 : 13, 3.5 * (stripe % 4), 13, 3.5);
    }
  };
  return el("span.key", {}, swatch(stripes), "Cut off at the scale's end");
}

export class Legend {
  element = el("div.legend");
  hidden = new Set();

  constructor(onToggle) {
    this.onToggle = onToggle;
  }

  reset() {
    this.hidden.clear();
    this.content = null;
  }

  draw(panels, theme) {
    const named = new Map();
    for (const series of panels.flatMap((panel) => panel.series)) {
      if (series.legend && !named.has(series.name)) named.set(series.name, series);
    }
    const grid = panels.find((panel) => panel.grid)?.grid;
    const looks = [...named.values()].map(({ name, label, colour, kind, dash }) => [
      name,
      label,
      colour,
      kind,
      dash,
    ]);
    const isClipped =
      grid?.surface &&
      panels.some((one) => one.grid && cellsOf(one.grid).some((cell) => cell.isClipped));
    const content = JSON.stringify([
      looks,
      grid?.scale,
      grid?.mark_names,
      grid?.surface,
      grid?.colours,
      isClipped,
      theme.text,
    ]);
    if (content === this.content) return;
    this.content = content;
    this.element.replaceChildren(
      ...[...named.values()].map((series) => this.toggle(series, theme)),
      ...(grid ? [colourBar(grid, theme)] : []),
      ...(grid?.mark_names ?? []).map((name, kind) => hatchKey(name, kind, grid.surface)),
      ...(isClipped ? [clippedKey(grid, theme)] : []),
    );
  }

  toggle(series, theme) {
    const { name } = series;
    const properties = {
      type: "button",
      title: "Show or hide",
      ariaPressed: !this.hidden.has(name),
    };
    const key = el("button.key", properties, seriesSwatch(series, theme), labelOf(series));
    key.onclick = () => {
      if (!this.hidden.delete(name)) this.hidden.add(name);
      key.ariaPressed = !this.hidden.has(name);
      this.onToggle();
    };
    return key;
  }
}
