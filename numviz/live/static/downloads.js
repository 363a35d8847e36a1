// Buttons that fetch a file, their options, and "Copy as Python".

import { button, el, setText } from "./dom.js";
import { Wording } from "./wording.js";

const IMAGES = ["png", "svg", "pdf"];
const changes = new Set();

/** A click can also commit a typed value. Files wait for that, so that they hold it. */
export function waitBeforeDownloads(change) {
  changes.add(change);
  return change.finally(() => changes.delete(change));
}

/** A button that stays disabled while its work runs, and passes a failure's message on. */
function working(text, work, onFailure, properties) {
  const run = async () => {
    control.disabled = true;
    onFailure("");
    while (changes.size) await Promise.allSettled(changes);
    await work().catch((error) => onFailure(error.message));
    control.disabled = false;
  };
  const control = button(text, run, properties);
  return control;
}

export function downloadButton(text, fetchBlob, name, onFailure) {
  const save = async () => {
    const href = URL.createObjectURL(await fetchBlob());
    el("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return working(text, save, onFailure, { title: `Download ${name}` });
}

/** The script is shown too, because a page served over plain HTTP has no clipboard. */
function pythonButton(fetchBlob, holder, onFailure) {
  const copy = async () => {
    const script = await (await fetchBlob()).text();
    const copied = await navigator.clipboard?.writeText(script).then(
      () => true,
      () => false,
    );
    const code = el("pre", { tabIndex: 0 }, script);
    const summary = el(
      "summary",
      {},
      copied ? "Copied to the clipboard" : "Selected: copy it from here",
    );
    holder.replaceChildren(el("details", { open: true }, summary, code));
    if (!copied) getSelection().selectAllChildren(code);
  };
  return working("Copy as Python", copy, onFailure);
}

const optionsOf = (pairs) => pairs.map(([value, label]) => el("option", { value }, label));

export class Downloads {
  script = el("div.script");
  message = el("div.message", { role: "alert" });
  bare = el("input", { type: "checkbox" });
  sliders = [el("select"), el("select")];

  constructor(figure) {
    const { formats, stem, sizes } = figure.spec;
    this.figure = figure;
    this.wording = new Wording(figure.host.store);
    const say = (text) => setText(this.message, text);
    const file = (format) => async () => {
      const asked = this.state;
      const parameters = { ...figure.texts(figure.wanted), ...this.options(format) };
      const blob = await figure.host.transport.file(format, parameters);
      return format === "py" && asked !== this.state ? file(format)() : blob;
    };
    const buttons = formats.map((format) =>
      format === "py"
        ? pythonButton(file(format), this.script, say)
        : downloadButton(`↓ ${format.toUpperCase()}`, file(format), `${stem}.${format}`, say),
    );
    const widths = sizes.map(({ label, width }) => [width, `${label}, ${width}`]);
    this.width = el("select", {}, ...optionsOf([["", "For a screen"], ...widths]));
    // A paper's sizes are bare, but a typed title is meant to be seen.
    const hasTitle = () => Boolean(this.wording.words.title?.trim());
    this.width.onchange = () =>
      (this.bare.checked = !hasTitle() && sizes[this.width.selectedIndex - 1]?.bare);
    this.wording.element.onchange = ({ target }) => {
      if (target === this.wording.fields.get("title")?.control && hasTitle())
        this.bare.checked = false;
    };
    const [first, second] = this.sliders;
    const options = (this.menu = el(
      "div.options",
      { hidden: true },
      el("label", {}, "Size of an image", this.width),
      el("label.toggle", {}, this.bare, "Bare: no title or footer"),
      formats.includes("html") && el("label", {}, "Slider in the HTML file", first),
      formats.includes("html") && el("label", {}, "Second slider", second),
      this.wording.element,
    ));
    const unfold = () => {
      more.ariaExpanded = !(options.hidden = !options.hidden);
      this.showWording();
    };
    const more = button("Options", unfold, { ariaExpanded: false });
    this.element = el("div.files", {}, ...buttons, more, options, this.message, this.script);
  }

  options(format) {
    const [first, second] = this.sliders.map(({ value }) => value);
    const words = this.wording.parameters();
    if (format === "html") return { ...words, _sliders: second ? `${first},${second}` : first };
    if (!IMAGES.includes(format)) return {};
    return {
      ...words,
      ...(this.width.value && { _width: this.width.value }),
      ...(this.bare.checked && { _bare: "on" }),
    };
  }

  showWording() {
    const { spec, chart } = this.figure;
    if (!this.menu.hidden && chart.frame?.panels) this.wording.show(spec.title, chart.frame.panels);
  }

  offer(sliders) {
    const pairs = sliders.map(({ name, label }) => [name, label]);
    if (String(pairs) === this.offered) return;
    this.offered = String(pairs);
    ["The main one", "None"].forEach((label, index) => {
      const select = this.sliders[index];
      const chosen = select.value;
      select.replaceChildren(...optionsOf([["", label], ...pairs]));
      if (pairs.some(([name]) => name === chosen)) select.value = chosen;
    });
  }

  /** A script or a message is about the settings that it was asked for, and goes with them. */
  follow(values) {
    this.showWording();
    const state = JSON.stringify(values);
    if (state === this.state) return;
    this.state = state;
    this.script.replaceChildren();
    setText(this.message);
  }
}
