// A live figure: its state, and the talk between its controls, its chart and its host.
//
// Pointing at a slider fetches a sweep, the chart at each of its stops. A drag only picks frames
// from it, and a release fetches the chosen chart at full precision. No formula is computed here.

import { ChartView } from "./chart.js";
import { Controls } from "./controls.js";
import { el, setText } from "./dom.js";
import { Downloads, waitBeforeDownloads } from "./downloads.js";
import { formulaIn, handOnFormula, underFullNames, withFormula } from "./losses.js";
import { Picker, Player } from "./player.js";
import { Presets, resetButtons } from "./presets.js";
import { Status } from "./status.js";
import { Sweeps } from "./sweeps.js";
import { readTheme } from "./theme.js";

const ROOMY_CONTROLS = 7;
const LEAST_PIXELS_IN_VIEW = 240;
const byName = (controls) => new Map(controls.map((control) => [control.name, control]));
const filtered = (texts, keep) => Object.fromEntries(Object.entries(texts).filter(keep));

export class LiveFigure {
  /** The messages of entries that were taken back, and of those that the chart cannot use. */
  refused = {};
  faults = {};
  losses = {};
  status = new Status();
  player = new Player(this);
  controls = new Controls(this);

  constructor(host) {
    const { spec, store, transport, plotly } = (this.host = host);
    this.spec = spec;
    this.sweeps = new Sweeps(transport, () => this.showDragged());
    this.declared = byName(spec.controls);
    // `values` are those of the chart on the screen, and `wanted` those last asked for.
    this.values = this.defaults();
    this.wanted = { ...this.values, ...store.read() };
    this.given = Object.keys(store.read());
    const picker = new Picker(this);
    const share = this.hides("text") ? 0.75 : 0.62;
    this.chart = new ChartView({ share, plotly, onPick: (...pick) => picker.pick(...pick) });
    this.presets = new Presets(this);
    this.downloads = new Downloads(this);
    const shown = this.declare(spec.controls);
    this.element = this.assemble(shown);
    host.parent.append(this.element);
    this.sizes = new ResizeObserver(() => this.measureFirstRow());
    this.sizes.observe(this.element.firstChild);
    this.controls.show(this.values);
    const isRoomy = shown.length <= ROOMY_CONTROLS && !shown.some(({ starters }) => starters);
    this.controls.unfold({}, spec.hasChart && isRoomy);
    this.commit(this.followedFormula(), { isTypable: false, isFollowing: true });
  }

  hides(part) {
    const { hide, key, show } = this.spec;
    if (hide.includes(part) || hide.includes(`${key}.${part}`)) return true;
    if (["text", "presets", "downloads"].includes(part)) return false;
    return (
      hide.includes("controls") ||
      hide.includes(`${key}.controls`) ||
      show?.includes(part) === false
    );
  }

  control(name) {
    return this.declared.get(name);
  }

  defaults() {
    const pairs = [...this.declared.values()].map((control) => [control.name, control.default]);
    return { ...Object.fromEntries(pairs), ...this.spec.start };
  }

  /**
   * Defaults are left out, because a constant's name and default depend on the chosen losses.
   * What was `given` together with a choice of losses stays, until the answer has the new defaults.
   */
  texts(values) {
    const isKept = ([name, text]) => text !== this.control(name)?.default || this.given.includes(name);
    return filtered(values, isKept);
  }

  declare(controls) {
    this.declared = byName(controls);
    const shown = controls.filter(({ name, hidden }) => !hidden && !this.hides(name));
    this.controls.declare(shown);
    this.downloads.offer(shown.filter(({ swept }) => swept));
    return shown;
  }

  assemble(shown) {
    const { hasChart, formats, title, key } = this.spec;
    const players = shown.filter(({ playable }) => playable);
    const isFew = shown.length + players.length <= 2 && !shown.some(({ starters }) => starters);
    const hasReset = shown.length > (hasChart ? 0 : 1);
    this.captions = [el("p.finding"), el("p.remark")];
    const [finding, remark] = hasChart && !this.hides("text") ? this.captions : [];
    const element = el(
      `div.figure.${!hasChart ? "form" : isFew ? "stacked" : "beside"}`,
      { role: "group", ariaLabel: title || "Controls" },
      el(
        "div.main",
        {},
        this.controls.above,
        shown.length && !this.hides("presets") && this.presets.element,
        this.status.element,
        hasChart && el("div.stage", {}, this.chart.element, this.status.loading, finding),
        formats.length && !this.hides("downloads") && this.downloads.element,
        remark,
      ),
      shown.length &&
        el(
          "div.side",
          {},
          hasChart && !isFew && this.controls.more,
          this.controls.element,
          hasReset && el("div.resets", {}, ...resetButtons(this)),
        ),
    );
    Object.assign(element.dataset, { figure: key, frames: 0 });
    return element;
  }

  /** A formula that was just typed in another figure joins this one, unless it is the paper's. */
  followedFormula() {
    const { store } = this.host;
    const control = this.spec.controls.find(({ starters, name }) => starters && !this.hides(name));
    if (!control || this.spec.isPaper || !store.isFormulaNew?.()) return {};
    return withFormula(control, this.wanted[control.name], store.formula());
  }

  followFormula() {
    const changes = { ...this.host.store.newConstants?.(), ...this.followedFormula() };
    if (Object.keys(changes).length) this.commit(changes, { isTypable: false, isFollowing: true });
  }

  /** The host's data changed. */
  refresh() {
    this.sweeps.clear();
    this.commit({});
  }

  redraw() {
    this.chart.redraw(this.theme());
  }

  theme() {
    return readTheme(this.element, this.spec.palettes);
  }

  reset(texts) {
    this.presets.forget();
    this.chart.reset();
    return this.open(texts);
  }

  /** Show these settings, and the defaults of all others. */
  open(texts) {
    this.player.pause();
    this.refused = {};
    this.status.clear("");
    this.wanted = { ...this.defaults(), ...texts };
    this.given = Object.keys(texts);
    return this.commit({}, { isEdit: true });
  }

  /** Change what is wanted. The caller shows it. */
  want(changes) {
    if (Object.keys(changes).some((name) => this.control(name)?.starters)) {
      this.wanted = underFullNames(this.wanted, [...this.declared.values()], changes);
      this.given = [...this.given, ...Object.keys(changes)];
    }
    this.wanted = { ...this.wanted, ...changes };
    this.refused = filtered(this.refused, ([name]) => !(name in changes));
  }

  commit(changes, how = {}) {
    const edited = Object.keys(changes);
    if (edited.length) this.player.pause();
    this.want(changes);
    return waitBeforeDownloads(this.send({ edited, isEdit: edited.length > 0, ...how }));
  }

  async send(how) {
    this.dragged = null;
    this.isPending = true;
    // An entry whose answer never came must be judged together with this one.
    const edited = [...(how.isTypable === false ? [] : how.edited), ...(this.unanswered ?? [])];
    this.unanswered = edited;
    this.request?.abort();
    const { signal } = (this.request = new AbortController());
    const retry = () => waitBeforeDownloads(this.send(how));
    this.element.dataset.state = "waiting";
    this.status.wait(retry);
    let packet;
    try {
      packet = await this.host.transport.chart(this.texts(this.wanted), signal);
    } catch (error) {
      if (!signal.aborted) this.fail(error, retry);
      return;
    }
    if (signal.aborted) return;
    this.unanswered = [];
    const { rejected, values, controls, losses } = packet;
    const refused = filtered(rejected, ([name]) => edited.includes(name) && name in values);
    if (Object.keys(refused).length) {
      this.want(filtered(this.values, ([name]) => name in refused));
      Object.assign(this.refused, refused);
      return this.send({ ...how, isTypable: false });
    }
    const messages = how.isEdit ? [] : Object.values(rejected);
    if (messages.length) this.status.clear(`Left out of this link: ${messages.join(" ")}`);
    this.given = [];
    const known = byName([...this.spec.controls, ...controls]);
    const isNewFormula = Object.keys(losses).some((name) => !(name in this.losses));
    this.losses = losses;
    this.declare(Object.keys(values).map((name) => known.get(name)));
    const isTyped = isNewFormula && how.isEdit && !how.isFollowing;
    await this.accept(packet.frames[0], values, { ...how, isTyped, notice: packet.notice });
  }

  fail(error, retry) {
    this.dragged = null;
    this.status.fail(error, retry);
    // The controls, the address and the downloads agree, although the chart is behind.
    this.controls.show(this.wanted, this.refused, this.faults);
    this.downloads.follow(this.wanted);
    this.keepWanted();
    Object.assign(this.element.dataset, { state: "ready", failed: "" });
  }

  keepWanted() {
    const defaults = this.defaults();
    const isChanged = ([name, text]) => text !== defaults[name] || this.given.includes(name);
    this.host.store.write(filtered(this.wanted, isChanged));
  }

  async accept(frame, values, { edited, isEdit, isTyped, isFollowing, notice = "" }) {
    const { store, onValues, offerDownload } = this.host;
    const { signal } = this.request;
    const blamed =
      frame.setting || (this.chart.frame?.error ? Object.keys(this.faults)[0] : edited[0]);
    this.faults = frame.error && !frame.need && blamed ? { [blamed]: frame.error } : {};
    this.isPending = false;
    this.status.clear(isEdit ? notice : undefined);
    if (frame.need && offerDownload)
      this.status.element.replaceChildren(offerDownload(frame.need, () => this.refresh()));
    const formula = formulaIn(values, this.losses);
    if (formula && isEdit && !isFollowing) store.keepFormula?.(formula, Boolean(isTyped));
    this.show(frame, values, this.theme());
    const defaults = this.defaults();
    const changes = filtered(values, ([name, text]) => text !== defaults[name]);
    this.controls.unfold(changes);
    if (isEdit && !isFollowing) [blamed, ...edited].forEach((name) => this.controls.reveal(name));
    store.write(changes);
    onValues?.(values, isEdit);
    this.element.dataset.state = "drawn";
    await this.chart.settle();
    if (!signal.aborted) this.element.dataset.state = "ready";
  }

  show(frame, values, theme) {
    this.values = this.wanted = values;
    this.chart.draw(frame, theme);
    this.controls.show(values, this.refused, this.faults);
    this.presets.show();
    this.downloads.follow(values);
    // Most sweeps' frames have no captions, so one that follows the settings fades during a drag.
    this.captions.forEach((caption, index) => {
      if (frame.caption) setText(caption, frame.caption[index]);
      caption.classList.toggle("nv-stale", !frame.caption && !this.spec.isCaptionSteady[index]);
    });
    delete this.element.dataset.failed;
    this.element.dataset.frames++;
  }

  /** The slider is held at a stop. Its label changes only together with the chart. */
  preview(name, index) {
    const isQueued = this.dragged?.isQueued;
    this.dragged = { name, index, isQueued: true };
    this.fetchSweep(name);
    if (!isQueued) requestAnimationFrame(() => this.showDragged());
  }

  showDragged() {
    if (!this.dragged) return;
    const { name, index } = Object.assign(this.dragged, { isQueued: false });
    const found = this.spec.hasChart
      ? this.sweeps.nearest(name, this.texts(this.wanted), index)
      : [index, this.chart.frame];
    this.request.abort();
    if (!found?.[1]) {
      if (!this.control(name).swept) this.status.hold();
      return void (this.element.dataset.state = "waiting");
    }
    this.element.dataset.state = "dragging";
    this.faults = {};
    this.status.clear();
    this.refused = filtered(this.refused, ([other]) => other !== name);
    const values = { ...this.wanted, [name]: this.control(name).stops[found[0]] };
    this.show(found[1], values, this.chart.theme ?? this.theme());
  }

  /** A playable slider's sweep is exact, so letting go of it asks for nothing. */
  release(name, index) {
    const { stops, playable } = this.control(name);
    const [stop, frame] = this.sweeps.nearest(name, this.texts(this.wanted), index) ?? [];
    if (!playable || stop !== index || this.isPending) return this.commit({ [name]: stops[index] });
    this.dragged = null;
    this.request.abort();
    this.request = new AbortController();
    this.want({ [name]: stops[index] });
    return this.accept(frame, this.wanted, { edited: [name], isEdit: true });
  }

  /** Resolves to the error if the host has no sweep to give; the chart then moves on release. */
  async fetchSweep(name, isNewGrab, changes = {}) {
    const control = this.control(name);
    if (!this.spec.hasChart || !control?.swept) return;
    const isZoomed = [...this.chart.zooms.values()].some((zoom) => Object.keys(zoom).length);
    return this.sweeps.fetch(
      control,
      this.texts({ ...this.wanted, ...changes }),
      isNewGrab,
      isZoomed,
    );
  }

  hasSweep(name) {
    return (
      !this.control(name).swept || Boolean(this.sweeps.nearest(name, this.texts(this.wanted), 0))
    );
  }

  /** On a narrow screen the controls float at its foot, over the figure. */
  floatingControls() {
    const side = this.controls.element.parentElement;
    return side && getComputedStyle(side).position === "sticky" ? side : null;
  }

  /** The styles keep floating controls below the first row of panels, and so off its axis. */
  measureFirstRow() {
    const { top } = this.element.getBoundingClientRect();
    const { bottom = top } = this.chart.panels[0]?.element.getBoundingClientRect() ?? {};
    this.element.style.setProperty("--first-row", `${bottom - top}px`);
  }

  /** The chart may have slid out from under the floating controls. */
  bringIntoView() {
    const side = this.floatingControls();
    const panels = this.element.querySelector(".nv-panels");
    if (!panels?.children.length || !side) return;
    const { top, bottom, height } = panels.getBoundingClientRect();
    const seen = Math.min(bottom, side.getBoundingClientRect().top) - Math.max(top, 0);
    if (seen < Math.min(height - 1, LEAST_PIXELS_IN_VIEW)) panels.scrollIntoView();
  }

  remove() {
    handOnFormula(this);
    if (this.unanswered.length) this.keepWanted();
    this.request.abort();
    this.dragged = null;
    this.player.pause();
    this.status.clear();
    this.sweeps.clear();
    this.sizes.disconnect();
    this.chart.remove();
    this.element.remove();
  }
}
