// One panel: a canvas over a Plotly plot. The canvas always draws the axes and words, and also the
// data until Plotly has caught up with it.

import { drawAxes, drawTitle, drawWords, layOut } from "./axes.js";
import { button, el, load } from "./dom.js";
import { drawHatches, drawHeatMap, drawSeries } from "./marks.js";
import { FIRST_CAMERA, drawSurface } from "./surface.js";
import { flatPlot, surfacePlot } from "./traces.js";

const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false, scrollZoom: "gl3d" };
let plotly;
const loadPlotly = () =>
  (plotly ??= load("script", { src: new URL("plotly.js", import.meta.url) }).then(
    () => window.Plotly,
  ));

export class PanelView {
  zoom = {};
  camera = FIRST_CAMERA;

  constructor({ onPick, onZoom }) {
    this.plot = el("div.plot");
    this.canvas = el("canvas", { role: "img" });
    this.pen = this.canvas.getContext("2d");
    this.unzoom = button("Reset zoom", () => this.setZoom({}), { hidden: true });
    this.element = el("div.panel", {}, this.plot, this.canvas, this.unzoom);
    this.onZoom = onZoom;
    this.element.onpointerdown = this.element.onpointermove = (event) => {
      if (event.buttons === 1 && this.panel.picks.length) onPick(this.picked(event));
    };
  }

  draw(panel, series, ranges, [width, height], theme) {
    const axes = JSON.stringify([panel.x.label, panel.x.log, panel.y.label, panel.y.log]);
    if (axes !== this.axes) [this.axes, this.zoom] = [axes, {}];
    Object.assign(this, { panel, series, theme, isSettled: false });
    this.unzoom.hidden = !Object.keys(this.zoom).length;
    this.element.classList.toggle("nv-picks", panel.picks.length > 0);
    this.canvas.ariaLabel = `${panel.title || "Chart"}: ${panel.y.label} against ${panel.x.label}`;
    this.box = layOut(this.pen, panel, { ...ranges, ...this.zoom }, width, height, theme);
    // Plotly's own event comes on release, and misses the camera's last glide.
    this.camera = this.plot._fullLayout?.scene?._scene?.getCamera() ?? this.camera;
    this.paint();
  }

  paint() {
    const { pen, panel, box, theme, canvas, isSettled } = this;
    const [width, height] = [box.width, box.height].map((size) =>
      Math.round(size * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, box.width, box.height);
    pen.font = `${theme.size}px ${theme.font}`;
    this.plot.classList.toggle("nv-behind", !isSettled);
    if (panel.grid?.surface) {
      if (!isSettled) drawSurface(pen, panel, this.camera, box.width, box.height, theme);
      return drawTitle(pen, panel.title, box.width / 2, box.width, theme);
    }
    drawAxes(pen, panel, box, theme);
    if (!isSettled) {
      if (panel.grid) drawHeatMap(pen, panel, box, theme);
      for (const series of this.series) drawSeries(pen, series, box, theme);
    }
    if (panel.grid?.marks) drawHatches(pen, panel, box);
    drawWords(pen, panel, box, theme);
  }

  /** Hand the data over to Plotly, unless a newer frame comes first. */
  async settle() {
    const { panel, series, box, theme } = this;
    if (panel.picks.length || this.isSettled) return;
    const Plotly = await loadPlotly();
    if (series !== this.series || this.isRemoved) return;
    const { data, layout } = panel.grid?.surface
      ? surfacePlot(panel, box.width, box.height, this.camera, theme)
      : flatPlot(panel, series, box, theme);
    const isNew = !this.plot.data;
    await Plotly.react(this.plot, data, layout, CONFIG);
    if (isNew && !this.isRemoved) this.listen();
    if (series !== this.series) return;
    this.isSettled = true;
    this.paint();
  }

  listen() {
    this.plot.on("plotly_doubleclick", () => this.setZoom({}));
    this.plot.on("plotly_relayout", (change) => {
      if (change["scene.camera"]) return void (this.camera = change["scene.camera"]);
      const moved = ["x", "y"].filter((name) =>
        Object.keys(change).some((key) => key.startsWith(`${name}axis.range`)),
      );
      const ranges = moved.map((name) => [name, [...this.plot.layout[`${name}axis`].range]]);
      if (moved.length) this.setZoom({ ...this.zoom, ...Object.fromEntries(ranges) });
    });
  }

  setZoom(zoom) {
    this.zoom = zoom;
    this.onZoom();
  }

  picked({ clientX, clientY }) {
    const { left, top, across, up, ranges } = this.box;
    const corner = this.element.getBoundingClientRect();
    const shares = {
      x: (clientX - corner.left - left) / across,
      y: 1 - (clientY - corner.top - top) / up,
    };
    return ["x", "y"].map((name, index) => {
      const [low, high] = ranges[name];
      const place = low + (high - low) * shares[name];
      return [this.panel.picks[index], this.panel[name].log ? 10 ** place : place];
    });
  }

  remove() {
    this.isRemoved = true;
    if (this.plot.data) window.Plotly.purge(this.plot);
    this.element.remove();
  }
}
