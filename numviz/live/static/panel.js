// One panel: a canvas over a Plotly plot. The canvas always draws the axes and words, and also the
// data until Plotly has caught up with it.

import { drawAbsences, drawAxes, drawTitle, drawWords, layOut } from "./axes.js";
import { button, el } from "./dom.js";
import { grip } from "./grip.js";
import { drawHatches, drawHeatMap, drawSeries } from "./marks.js";
import { sceneOf, turned } from "./orbit.js";
import { drawSides, drawWalls, sidesOf } from "./scaffold.js";
import { along, valueAt } from "./scales.js";
import { drawOnSurface, drawSurface } from "./surface.js";
import { flatPlot, surfacePlot } from "./traces.js";
import { absences, describe } from "./words.js";

const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false, scrollZoom: false };
const ARROWS = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };
let hasWebGL;

function canDrawIn3D() {
  if (hasWebGL !== undefined) return hasWebGL;
  const context = el("canvas").getContext("webgl");
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return (hasWebGL = Boolean(context));
}

export class PanelView {
  constructor({ plotly, onPick, onZoom, onTurn }) {
    Object.assign(this, { plotly, onZoom });
    this.plot = el("div.plot", { ariaHidden: true });
    this.canvas = el("canvas", { role: "img" });
    this.pen = this.canvas.getContext("2d");
    this.unzoom = button("Reset zoom", () => onZoom(this, {}), { hidden: true });
    this.element = el("div.panel", {}, this.plot, this.canvas, this.unzoom);
    const pick = (event, phase) => onPick(this.picked(event), phase, this.panel.plays);
    const turn = (by, isLast) => onTurn((view) => turned(view, ...by), isLast);
    grip(this.element, {
      isActive: () => this.scene || this.panel.picks.length,
      onMove: (event, ...by) => (this.scene ? turn(by, false) : pick(event, "move")),
      onRelease: (event) => (this.scene ? turn([0, 0], true) : pick(event, "release")),
    });
    this.element.onpointerenter = (event) =>
      this.box && this.panel.picks.length && pick(event, "hover");
    // A plain wheel scrolls the page. A pinch on a trackpad counts as a wheel with Ctrl.
    this.element.onwheel = this.element.onkeydown = (event) => {
      const isPinch = event.ctrlKey && event.deltaY;
      const by = isPinch ? [0, 0, event.deltaY < 0 ? 1.08 : 1 / 1.08] : ARROWS[event.key];
      if (!this.scene || !by) return;
      event.preventDefault();
      turn(by, true);
    };
  }

  draw(panel, series, { ranges, zoom, view, size: [width, height] }, theme) {
    Object.assign(this, { panel, series, zoom, theme, width, height, isSettled: false });
    const { element, canvas } = this;
    this.scene = panel.grid?.surface && sceneOf(view, width, height, theme.size);
    this.box = !this.scene && layOut(this.pen, panel, { ...ranges, ...zoom }, width, height, theme);
    this.sides = this.scene && sidesOf(panel, Math.min(width, height) / theme.size / 5.5);
    this.absences = absences(panel, series, this.box.ranges);
    this.unzoom.toggleAttribute("hidden", !Object.keys(zoom).length);
    const drag = this.scene ? "turn" : ["", "x", "xy"][panel.picks.length];
    if (element.dataset.drag !== drag) element.dataset.drag = drag;
    if (this.scene) canvas.tabIndex = 0;
    else canvas.removeAttribute("tabindex");
    canvas.ariaLabel ||= panel.title || "Chart";
    this.paint();
  }

  paint() {
    const { pen, panel, box, theme, canvas, isSettled } = this;
    const [width, height] = [this.width, this.height].map((size) =>
      Math.round(size * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width, this.height);
    pen.font = `${theme.size}px ${theme.font}`;
    this.plot.classList.toggle("nv-behind", !isSettled);
    if (this.scene) return this.paintScene();
    drawAxes(pen, panel, box, theme);
    if (!isSettled) {
      if (panel.grid) drawHeatMap(pen, panel, box, theme);
      for (const series of this.series) drawSeries(pen, series, box, theme);
    }
    if (panel.grid?.marks) drawHatches(pen, panel, box);
    drawWords(pen, panel, box, theme);
    drawAbsences(pen, this.absences, box, theme);
  }

  paintScene() {
    const { pen, panel, scene, sides, theme } = this;
    if (!this.isSettled) {
      drawWalls(pen, sides, scene, theme);
      drawSurface(pen, panel.grid, scene, theme);
    }
    drawSides(pen, sides, scene, theme);
    const [words, box] = drawOnSurface(pen, panel, this.series, sides, scene, theme);
    drawWords(pen, words, box, theme);
    drawAbsences(pen, this.absences, box, theme);
    drawTitle(pen, panel.title, this.width / 2, this.width, theme);
  }

  /** Hand the data over to Plotly, unless a newer frame comes first. */
  async settle() {
    const { panel, series, box, scene, sides, theme } = this;
    const hint = scene ? ["The arrow keys turn it."] : [];
    this.canvas.ariaLabel = [describe(panel, series), ...this.absences.lines, ...hint].join(" ");
    if (this.isSettled || (scene ? !canDrawIn3D() : panel.picks.length || panel.small)) return;
    const Plotly = await this.plotly();
    if (!Plotly || series !== this.series || this.isRemoved) return;
    const { data, layout } = scene
      ? surfacePlot(panel, sides, scene, theme)
      : flatPlot(panel, series, box, theme);
    const isNew = !this.purge;
    this.purge = () => Plotly.purge(this.plot);
    await Plotly.react(this.plot, data, layout, CONFIG);
    if (isNew && !this.isRemoved) this.listen();
    // Plotly leaves a grey message if it gets no context after all.
    if (series !== this.series || (scene && this.plot.querySelector(".no-webgl"))) return;
    this.isSettled = true;
    this.paint();
  }

  listen() {
    this.plot.on("plotly_doubleclick", () => this.onZoom(this, {}));
    this.plot.on("plotly_relayout", (change) => {
      const moved = ["x", "y"].filter((name) =>
        Object.keys(change).some((key) => key.startsWith(`${name}axis.range`)),
      );
      const ranges = moved.map((name) => [name, [...this.plot.layout[`${name}axis`].range]]);
      if (moved.length) this.onZoom(this, { ...this.zoom, ...Object.fromEntries(ranges) });
    });
  }

  picked({ clientX, clientY }) {
    const { left, top, across, up, ranges } = this.box;
    const { picks, picks_from } = this.panel;
    const corner = this.element.getBoundingClientRect();
    const shares = {
      x: (clientX - corner.left - left) / across,
      y: 1 - (clientY - corner.top - top) / up,
    };
    return picks.map((setting, index) => {
      const name = "xy"[index];
      const [axis, [low, high]] = [this.panel[name], ranges[name]];
      const place = low + (high - low) * shares[name];
      const isRelative = name === "x" && Number.isFinite(picks_from);
      return [setting, isRelative ? place - along(axis)(picks_from) : valueAt(axis, place)];
    });
  }

  remove() {
    this.isRemoved = true;
    this.purge?.();
    this.element.remove();
  }
}
