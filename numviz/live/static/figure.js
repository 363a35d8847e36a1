// A live figure: its state, and the talk between its controls, its chart and the server.
//
// Pointing at a slider fetches a sweep, the chart at each of its stops. A drag only picks frames
// from it, and a release fetches the chosen chart at full precision. No formula is computed here.

import { ChartView } from "./chart.js";
import { Controls } from "./controls.js";
import { button, el, load } from "./dom.js";
import { downloadButton, pythonButton, waitBeforeDownloads } from "./downloads.js";
import { Sweeps } from "./sweeps.js";
import { readTheme } from "./theme.js";
import { readSettings, writeSettings } from "./url.js";
import { askForFrames } from "./wire.js";

const ROOMY_CONTROLS = 7;
let script;
const plotly = () =>
  (script ??= load("script", { src: new URL("plotly.js", import.meta.url) })).then(
    () => window.Plotly,
  );

export class LiveFigure {
  sweeps = new Sweeps(() => this.showDragged());

  constructor(host) {
    this.host = host;
    const { controls, defaults, key } = this.spec;
    // `values` are those of the chart on the screen, and `wanted` those last asked for.
    this.values = { ...defaults };
    this.wanted = { ...defaults, ...readSettings(key) };
    const shown = controls.filter(({ name }) => !this.hides("controls") && !this.hides(name));
    this.controls = new Controls(shown, this);
    this.controls.show(defaults);
    this.chart = new ChartView({
      share: this.hides("text") ? 0.75 : 0.45,
      plotly,
      onPick: (picks, phase) => phase !== "hover" && this.pick(picks),
    });
    this.notice = el("div.notice", { role: "status" });
    this.element = this.assemble(shown.length);
    host.parentElement.append(this.element);
    this.controls.unfold({}, {}, this.hasChart && shown.length <= ROOMY_CONTROLS);
    this.commit({});
  }

  get spec() {
    return this.host.data;
  }

  get path() {
    return `${this.spec.api}/figures/${this.spec.source}`;
  }

  get hasChart() {
    return !this.spec.pythonHas;
  }

  hides(part) {
    return this.spec.hide.includes(part) || this.spec.hide.includes(`${this.spec.key}.${part}`);
  }

  assemble(controlCount) {
    const { presets, defaults, stem } = this.spec;
    const apply = (label, texts) => button(label, () => this.commit({ ...defaults, ...texts }));
    const offered = this.hides("presets") || !controlCount ? [] : Object.entries(presets);
    const say = (text) => (this.notice.textContent = text);
    const now = () => this.values;
    const script = el("div.script");
    const files = ["png", "svg", "csv"].map((type) =>
      downloadButton(
        `↓ ${type.toUpperCase()}`,
        `${this.path}/download.${type}`,
        now,
        `${stem}.${type}`,
        say,
      ),
    );
    if (this.spec.python) files.push(pythonButton(`${this.path}/download.py`, now, script, say));
    const layout = controlCount > 1 && this.hasChart ? "beside" : "stacked";
    const element = el(
      `div.figure.${layout}`,
      { role: "group", ariaLabel: this.spec.title || "Controls" },
      offered.length && el("div.presets", {}, "Try", ...offered.map((preset) => apply(...preset))),
      this.notice,
      this.hasChart && this.chart.element,
      controlCount &&
        el("div.side", {}, this.controls.element, controlCount > 1 && apply(this.spec.reset, {})),
      this.spec.downloads && !this.hides("downloads") && el("div.files", {}, ...files, script),
    );
    Object.assign(element.dataset, { figure: this.spec.key, frames: 0 });
    return element;
  }

  /** Streamlit calls again after a rerun with new data, and when the theme changes. */
  update(host) {
    const isNew = host.data.revision !== this.spec.revision;
    this.host = host;
    if (isNew) {
      this.sweeps.clear();
      this.commit({});
    }
    this.chart.redraw(this.theme());
  }

  theme() {
    return readTheme(this.element, this.spec.palettes);
  }

  commit(changes) {
    if (Object.keys(changes).length) this.controls.pause();
    return waitBeforeDownloads(this.send(changes, {}));
  }

  /** `refused` has the messages of entries that were just taken back. */
  async send(changes, refused) {
    this.wanted = { ...this.wanted, ...changes };
    this.dragged = null;
    this.request?.abort();
    const { signal } = (this.request = new AbortController());
    this.element.dataset.state = "waiting";
    try {
      const packet = await askForFrames(`${this.path}/chart`, this.wanted, signal);
      await this.accept(packet, Object.keys(changes), refused);
    } catch (error) {
      if (signal.aborted) return;
      this.notice.textContent = error.message;
      this.wanted = { ...this.values };
      this.controls.show(this.values, Object.keys(changes));
    }
    if (!signal.aborted) this.element.dataset.state = "ready";
  }

  async accept({ frames: [frame], values, rejected }, edited, refused) {
    if (edited.some((name) => name in rejected)) {
      return this.send(
        Object.fromEntries(Object.keys(rejected).map((name) => [name, this.values[name]])),
        rejected,
      );
    }
    const messages = Object.values(rejected);
    if (messages.length) this.notice.textContent = `Left out of this link: ${messages.join(" ")}`;
    else if (edited.length) this.notice.textContent = "";
    const { key, defaults, pythonHas } = this.spec;
    this.show(frame, values, edited, this.theme(), refused);
    this.controls.unfold(values, defaults);
    writeSettings(key, values, defaults);
    if (
      pythonHas &&
      (edited.length || Object.keys(values).some((name) => values[name] !== pythonHas[name]))
    ) {
      this.host.setStateValue("texts", values);
    }
    this.element.dataset.state = "drawn";
    await this.chart.settle();
  }

  show(frame, values, edited, theme, refused) {
    this.values = this.wanted = values;
    this.chart.draw(frame, theme);
    this.controls.show(values, edited, refused);
    this.element.dataset.frames++;
  }

  /** The slider is held at a stop. Its label changes only together with the chart. */
  preview(name, index) {
    this.controls.pause(name);
    const isQueued = this.dragged?.isQueued;
    this.dragged = { name, index, isQueued: true };
    this.fetchSweep(name);
    if (!isQueued) requestAnimationFrame(() => this.showDragged());
  }

  showDragged() {
    if (!this.dragged) return;
    const { name, index } = Object.assign(this.dragged, { isQueued: false });
    const found = this.hasChart
      ? this.sweeps.nearest(name, this.wanted, index)
      : [index, this.chart.frame];
    if (!found?.[1]) return;
    this.request.abort();
    this.element.dataset.state = "dragging";
    const values = { ...this.wanted, [name]: this.control(name).stops[found[0]] };
    this.show(found[1], values, [name], this.chart.theme ?? this.theme());
  }

  /** Resolves to false if the server has no sweep to give; the chart then moves on release. */
  fetchSweep(name, isNewGrab) {
    if (!this.hasChart) return Promise.resolve(false);
    return this.sweeps.fetch(this.path, this.control(name), this.wanted, isNewGrab);
  }

  hasSweep(name) {
    return Boolean(this.sweeps.nearest(name, this.wanted, 0));
  }

  control(name) {
    return this.spec.controls.find((control) => control.name === name);
  }

  /** A click in the chart sets two sliders. While the server answers, only the last click counts. */
  async pick(picks) {
    const isBusy = this.picks;
    this.picks = picks;
    if (isBusy) return;
    const texts = picks.map(([name, value]) => {
      const { low, high } = this.control(name);
      return [name, Math.min(high, Math.max(low, value)).toPrecision(3)];
    });
    await this.commit(Object.fromEntries(texts));
    const latest = this.picks;
    this.picks = null;
    if (latest !== picks) this.pick(latest);
  }

  remove() {
    this.request.abort();
    this.sweeps.clear();
    this.chart.remove();
    this.element.remove();
  }
}
