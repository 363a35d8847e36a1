// A whole frame: its legend, panels, readouts, table and notes.

import { arrange } from "./arrange.js";
import { el, setText } from "./dom.js";
import { Legend } from "./legend.js";
import { FIRST_VIEW } from "./orbit.js";
import { PanelView } from "./panel.js";
import { rangeOf } from "./scales.js";

/** Numbers stand to the right. Words stand to the left, and sentences wrap. */
function kindOf(texts) {
  if (texts.some((text) => text.length > 32 && /\p{L}{3} /u.test(text))) return "sentences";
  const words = texts.filter((text) => /^\p{L}/u.test(text));
  return words.length > texts.length / 2 ? "words" : "numbers";
}

function tableOf({ columns, rows, marked, caption }) {
  const isMarked = (r, c) => marked.some(([row, column]) => row === r && column === c);
  const kinds = columns.map((_, c) => kindOf(rows.map((row) => String(row[c] ?? ""))));
  const heading = (name, c) => el(`th.${kinds[c]}`, { scope: "col" }, name);
  const cell = (text, r, c) => {
    const element = el(`td.${kinds[c]}${isMarked(r, c) ? ".marked" : ""}`, {}, String(text ?? ""));
    element.dataset.column = columns[c];
    return element;
  };
  return el(
    "table",
    {},
    caption && el("caption", {}, caption),
    el("thead", {}, el("tr", {}, ...columns.map(heading))),
    el(
      "tbody",
      {},
      ...rows.map((row, r) => el("tr", {}, ...row.map((text, c) => cell(text, r, c)))),
    ),
  );
}

const readoutOf = (label) => el("div", {}, el("dt", {}, label), el("dd"));

const axesOf = ({ x, y, grid }) =>
  JSON.stringify([x, y].map(({ label, log, symlog }) => [label, log, symlog, grid?.surface]));
const keyOf = (panel, index) => `${panel.title || index} ${axesOf(panel)}`;

export class ChartView {
  panels = [];
  shown = {};
  /** By title and axes, so that a panel finds its zoom again wherever it stands. */
  zooms = new Map();
  view = FIRST_VIEW;
  /** The height that the panels may take together. */
  room = Infinity;

  /** `share` is how much of the window's height one row of panels may take. */
  constructor({ share, plotly, onPick }) {
    this.share = share;
    const onZoom = (view, zoom) => {
      this.zooms.set(keyOf(view.panel, this.panels.indexOf(view)), zoom);
      this.redraw();
    };
    const onTurn = (change, isLast) => this.turn(change, isLast);
    this.handlers = { plotly, onPick, onZoom, onTurn };
    this.legend = new Legend(() => this.redraw());
    this.parts = {
      error: el("div.error", { role: "alert" }),
      description: el("p.unseen"),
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
      requestAnimationFrame(() => {
        this.fitTable();
        this.redraw();
      });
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
    const labels = frame.readouts.map(([label]) => label);
    this.fill("readouts", labels, () => labels.map(readoutOf));
    this.parts.readouts
      .querySelectorAll("dd")
      .forEach((cell, index) => setText(cell, frame.readouts[index][1]));
    setText(this.parts.description, frame.description);
    if (this.fill("table", frame.table, (table) => [tableOf(table)])) this.fitTable();
    this.fill("notes", frame.notes, (notes) => notes.map((note) => el("p", {}, note)));
  }

  /** Let the canvas reach the screen first: Plotly takes longer. */
  async settle() {
    const { frame } = this;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    if (frame === this.frame && !this.isTurning)
      await Promise.all(this.panels.map((panel) => panel.settle()));
  }

  redraw(theme = this.theme) {
    if (!this.frame) return;
    this.draw(this.frame, theme);
    this.settle();
  }

  /** Forget zoom, hidden series and the 3-D view. */
  reset() {
    this.zooms.clear();
    this.view = FIRST_VIEW;
    this.legend.reset();
    this.redraw();
  }

  turn(change, isLast) {
    const isQueued = this.turning;
    Object.assign(this, { view: change(this.view), isTurning: !isLast, turning: true });
    if (isQueued) return;
    requestAnimationFrame(() => {
      this.turning = false;
      this.redraw();
    });
  }

  /** Whether the part changed. */
  fill(part, content, build) {
    const text = JSON.stringify(content);
    if (text === this.shown[part]) return false;
    this.parts[part].replaceChildren(...(content ? build(content) : []));
    this.shown[part] = text;
    return true;
  }

  /** A table that is too wide is set tighter, and failing that as a card for each row. */
  fitTable() {
    const { table } = this.parts;
    for (const fit of ["roomy", "tight", "cards"]) {
      table.dataset.fit = fit;
      if (table.scrollWidth <= table.clientWidth) return;
    }
  }

  /** A title may follow a slider. Such a panel is still the same one, and keeps its zoom. */
  followTitles(panels) {
    if (panels.length !== this.panels.length) return;
    const keys = panels.map(keyOf);
    this.panels.forEach(({ panel }, index) => {
      const old = keyOf(panel, index);
      if (keys.includes(old) || !this.zooms.has(old) || this.zooms.has(keys[index])) return;
      if (axesOf(panel) !== axesOf(panels[index])) return;
      this.zooms.set(keys[index], this.zooms.get(old));
      this.zooms.delete(old);
    });
  }

  drawPanels({ panels, share_y }) {
    const width = (this.width ||= this.element.getBoundingClientRect().width);
    if (!width) return; // In a closed tab; the observer calls again.
    this.followTitles(panels);
    while (this.panels.length > panels.length) this.panels.pop().remove();
    while (this.panels.length < panels.length) {
      this.panels.push(new PanelView(this.handlers));
      this.parts.grid.append(this.panels.at(-1).element);
    }
    const { share, room, theme, view } = this;
    const space = { width, window: innerHeight, share, room, em: theme.size };
    const places = arrange(panels, space, share_y);
    const visible = panels.map((panel) =>
      panel.series.filter(({ name }) => !this.legend.hidden.has(name)),
    );
    const sharedY = share_y && rangeOf(panels[0], "y", visible.flat());
    panels.forEach((panel, index) => {
      const series = visible[index];
      const ranges = { x: rangeOf(panel, "x", series), y: sharedY || rangeOf(panel, "y", series) };
      const { size, column } = places[index];
      const zoom = this.zooms.get(keyOf(panel, index)) ?? {};
      const { style } = this.panels[index].element;
      Object.assign(style, { gridColumn: column, width: `${size[0]}px`, height: `${size[1]}px` });
      this.panels[index].draw(panel, series, { ranges, zoom, view, size }, theme);
    });
  }

  remove() {
    this.sizes.disconnect();
    this.panels.forEach((panel) => panel.remove());
    this.frame = null;
  }
}
