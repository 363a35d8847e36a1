// A whole frame: its legend, panels, readouts, table and notes.

import { el } from "./dom.js";
import { Legend } from "./legend.js";
import { PanelView } from "./panel.js";
import { rangeOf } from "./scales.js";

const NARROWEST_PANEL = 225;

function tableOf({ columns, rows, marked, caption }) {
  const isMarked = (r, c) => marked.some(([row, column]) => row === r && column === c);
  const cell = (text, r, c) => el(isMarked(r, c) ? "td.marked" : "td", {}, String(text ?? ""));
  return el(
    "table",
    {},
    caption && el("caption", {}, caption),
    el("thead", {}, el("tr", {}, ...columns.map((name) => el("th", { scope: "col" }, name)))),
    el(
      "tbody",
      {},
      ...rows.map((row, r) => el("tr", {}, ...row.map((text, c) => cell(text, r, c)))),
    ),
  );
}

const readoutOf = ([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value));

export class ChartView {
  panels = [];
  shown = {};

  /** `share` is how much of the window's height one row of panels may take. */
  constructor(onPick, share) {
    this.share = share;
    this.handlers = { onPick, onZoom: () => this.redraw() };
    this.legend = new Legend(() => this.redraw());
    this.parts = {
      error: el("div.error", { role: "alert" }),
      grid: el("div.panels"),
      readouts: el("dl.readouts"),
      table: el("div.table", { tabIndex: 0 }),
      notes: el("div.notes"),
    };
    const { error, ...rest } = this.parts;
    this.element = el("div.chart", {}, error, this.legend.element, ...Object.values(rest));
    this.sizes = new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width === this.width) return;
      this.width = contentRect.width;
      requestAnimationFrame(() => this.redraw());
    });
    this.sizes.observe(this.element);
  }

  /** Draws at once on the canvas. A frame that is only a message dims the chart before it. */
  draw(frame, theme = this.theme) {
    Object.assign(this, { frame, theme });
    this.element.classList.toggle("nv-failed", Boolean(frame.error));
    this.fill("error", frame.error, (text) => [text]);
    if (frame.error) return;
    this.legend.draw(frame.panels, theme);
    this.drawPanels(frame);
    this.fill("readouts", frame.readouts, (pairs) => pairs.map(readoutOf));
    this.fill("table", frame.table, (table) => [tableOf(table)]);
    this.fill("notes", frame.notes, (notes) => notes.map((note) => el("p", {}, note)));
  }

  /** Let the canvas reach the screen first: Plotly takes longer. */
  async settle() {
    const { frame } = this;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    if (frame === this.frame) await Promise.all(this.panels.map((panel) => panel.settle()));
  }

  redraw(theme = this.theme) {
    if (!this.frame) return;
    this.draw(this.frame, theme);
    this.settle();
  }

  fill(part, content, build) {
    const text = JSON.stringify(content);
    if (text !== this.shown[part])
      this.parts[part].replaceChildren(...(content ? build(content) : []));
    this.shown[part] = text;
  }

  drawPanels({ panels, share_y }) {
    const width = (this.width ||= this.element.getBoundingClientRect().width);
    if (!width) return; // In a closed tab; the observer calls again.
    while (this.panels.length > panels.length) this.panels.pop().remove();
    while (this.panels.length < panels.length) {
      this.panels.push(new PanelView(this.handlers));
      this.parts.grid.append(this.panels.at(-1).element);
    }
    const wanted = panels.length === 4 ? 2 : Math.min(panels.length, 3);
    const columns = Math.max(1, Math.min(wanted, Math.floor(width / NARROWEST_PANEL)));
    // On a phone the panels form one row to swipe, which keeps the sliders next to the chart.
    const swipes = columns === 1 && panels.length > 1;
    const across = Math.floor(swipes ? width * 0.86 : width / columns);
    const tallest = innerHeight * this.share * (panels.length > columns ? 0.67 : 1);
    const size = [
      across,
      Math.round(
        Math.max(220, Math.min(Math.max(across * 0.9, 340), tallest, 30 * this.theme.size + 60)),
      ),
    ];
    this.parts.grid.classList.toggle("nv-swipes", swipes);
    Object.assign(this.parts.grid.style, {
      gridTemplateColumns: `repeat(${swipes ? panels.length : columns}, ${across}px)`,
      gridAutoRows: `${size[1]}px`,
    });
    const visible = panels.map((panel) =>
      panel.series.filter(({ name }) => !this.legend.hidden.has(name)),
    );
    const sharedY = share_y && rangeOf(panels[0], "y", visible.flat());
    panels.forEach((panel, index) => {
      const series = visible[index];
      const ranges = { x: rangeOf(panel, "x", series), y: sharedY || rangeOf(panel, "y", series) };
      this.panels[index].draw(panel, series, ranges, size, this.theme);
    });
  }

  remove() {
    this.sizes.disconnect();
    this.panels.forEach((panel) => panel.remove());
    this.frame = null;
  }
}
