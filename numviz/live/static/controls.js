// A figure's controls, built from their declarations. Every value is the text that a URL holds.

import { el, setChildren, setText } from "./dom.js";
import { chipOf, splitList, typedInto } from "./fields.js";
import { lossesOf } from "./losses.js";
import { sliderOf } from "./slider.js";

const MOST_CHIP_LETTERS = 34;
// Each widget in a notebook runs its own copy of this module.
const PREFIX = `nv-${Math.random().toString(36).slice(2)}`;
let lastId = 0;

function chipsOf(control, type, id, onchange) {
  const chips = control.options.map((option) => chipOf(type, id, option));
  const inputs = chips.map((chip) => chip.firstChild);
  const chosen = () => inputs.filter((input) => input.checked).map((input) => input.value);
  const group = el(
    "div.chips",
    { role: type === "radio" ? "radiogroup" : "group", ariaLabel: control.label },
    ...chips,
  );
  group.onchange = () => onchange(chosen().join(","));
  return {
    heading: [el("span", {}, control.label)],
    children: [group],
    show: (text) =>
      inputs.forEach((input) => (input.checked = text.split(",").includes(input.value))),
  };
}

const KINDS = {
  slider: (control, _, id, figure) => sliderOf(control, figure, id),
  loss: (control, _, id, figure) => lossesOf(control, figure, id),
  losses: (control, _, id, figure) => lossesOf(control, figure, id),
  several: (control, set, id) => chipsOf(control, "checkbox", id, set),
  choice(control, set, id) {
    const letters = control.options.map(([, label]) => label).join("").length;
    if (letters <= MOST_CHIP_LETTERS && control.options.length < 5)
      return chipsOf(control, "radio", id, set);
    const options = control.options.map(([value, label]) => el("option", { value }, label));
    const select = el("select", { id, onchange: () => set(select.value) }, ...options);
    return {
      heading: [el("label", { htmlFor: id }, control.label)],
      children: [select],
      show: (text) => (select.value = text),
    };
  },
  toggle(control, set) {
    const input = el("input", {
      type: "checkbox",
      onchange: () => set(input.checked ? "on" : "off"),
    });
    return {
      heading: [el("label.toggle", {}, input, control.label)],
      children: [],
      show: (text) => (input.checked = text === "on"),
    };
  },
  text(control, set, id) {
    const common = { id, placeholder: control.placeholder, spellcheck: false };
    const field =
      control.lines > 1
        ? el("textarea", { ...common, rows: control.lines })
        : el("input", { ...common, type: "text", autocapitalize: "off" });
    const show = typedInto(field, set);
    return {
      heading: [el("label", { htmlFor: id }, control.label)],
      children: [field],
      field,
      show: (text, isRefused) => isRefused || show(text),
    };
  },
};

/** A field's syntax is always shown. Other help unfolds, since a touch screen has no hover. */
function helpOf(control, id) {
  if (!control.help) return {};
  const help = el("p.help", { id: `${id}-help`, hidden: control.kind !== "text" }, control.help);
  const onclick = () => (ask.ariaExpanded = !(help.hidden = !help.hidden));
  const properties = { type: "button", ariaLabel: "Explain", ariaExpanded: false, onclick };
  const ask = help.hidden && el("button.ask", { ...properties, title: control.help }, "?");
  if (ask) ask.setAttribute("aria-describedby", help.id);
  return { help, ask };
}

function widgetOf(control, figure) {
  const id = `${PREFIX}-${++lastId}`;
  const set = (text) => figure.commit({ [control.name]: text });
  const widget = KINDS[control.kind](control, set, id, figure);
  const message = el("div.message", { role: "alert", id: `${id}-message` });
  const { help, ask } = helpOf(control, id);
  const [label, ...rest] = widget.heading;
  widget.field?.setAttribute("aria-describedby", `${message.id} ${help?.id ?? ""}`.trim());
  const element = el(
    `div.control.is-${control.kind}`,
    {},
    el("div.heading", {}, label, ask, ...rest),
    ...widget.children,
    message,
    ...(widget.below ?? []),
    help,
  );
  element.dataset.name = control.name;
  return { ...widget, control, element, message };
}

/** The control that a phone shows first: one that plays, or else a slider, or else any. */
function mainOf(widgets) {
  const shown = widgets.filter(({ control, element }) => !element.hidden && !control.wide);
  const loose = shown.filter(({ control }) => !control.group);
  return loose.find(({ control }) => control.kind === "slider") ?? loose[0];
}

export class Controls {
  /** On a narrow screen, it shows the controls besides the main one. */
  more = el("button.more", { type: "button", ariaExpanded: false }, "More");
  element = el("div.controls");
  /** Wide controls stand over the chart. */
  above = el("div.above");
  widgets = [];
  groups = new Map([["", this.element]]);

  constructor(figure) {
    this.figure = figure;
    this.more.onclick = () => this.showAll(this.more.ariaExpanded === "false");
  }

  /** A control whose declaration stays the same keeps its element, and so its cursor and text. */
  declare(declarations) {
    const old = new Map(this.widgets.map((widget) => [JSON.stringify(widget.control), widget]));
    const playersFirst = declarations.toSorted((a, b) => Boolean(b.playable) - Boolean(a.playable));
    this.widgets = playersFirst.map(
      (control) => old.get(JSON.stringify(control)) ?? widgetOf(control, this.figure),
    );
    const members = new Map([["", []]]);
    const wide = this.widgets.filter(({ control }) => control.wide);
    setChildren(
      this.above,
      wide.map(({ element }) => element),
    );
    for (const { control, element } of this.widgets.filter((widget) => !wide.includes(widget))) {
      // One or two controls need no fold.
      const group = declarations.length > 2 ? control.group : "";
      if (!this.groups.has(group)) {
        this.groups.set(group, el("div.controls"));
        el("details.group", {}, el("summary", {}, group), this.groups.get(group));
      }
      if (!members.has(group)) {
        members.set(group, []);
        members.get("").push(this.groups.get(group).parentElement);
      }
      members.get(group).push(element);
    }
    members.forEach((elements, group) => setChildren(this.groups.get(group), elements));
  }

  /** Unfold the groups if there is room, and any group with a changed value. */
  unfold(changes, hasRoom) {
    for (const { control, element } of this.widgets) {
      const group = element.closest(".nv-group");
      if (group && (hasRoom || control.name in changes)) group.open = true;
    }
  }

  showAll(isOpen) {
    this.more.ariaExpanded = isOpen;
    setText(this.more, isOpen ? "Less" : "More");
  }

  showPlaying(name) {
    for (const { showPlaying } of this.widgets) showPlaying?.(name);
  }

  /** A `refused` text stays in its field, so that it can be mended. */
  show(values, refused = {}, faults = {}) {
    for (const { control, element, message, field, show } of this.widgets) {
      const { name, when } = control;
      const isIdle = when && !splitList(values[when[0]]).some((value) => when[1].includes(value));
      element.toggleAttribute("hidden", Boolean(isIdle));
      const text = refused[name]?.replace(`${control.label}: `, "") ?? faults[name];
      setText(message, text);
      if (field) field.ariaInvalid = Boolean(text);
      show(values[name] ?? control.default, name in refused);
    }
    for (const inner of [...this.groups.values()].slice(1)) {
      inner.parentElement.hidden = [...inner.children].every((child) => child.hidden);
    }
    const main = mainOf(this.widgets);
    for (const one of this.widgets) one.element.classList.toggle("nv-chief", one === main);
  }

  /** Bring a field's message onto the screen. */
  reveal(name) {
    const { message } = this.widgets.find(({ control }) => control.name === name) ?? {};
    if (!message?.textContent) return;
    if (!message.closest(".nv-chief, .nv-above")) this.showAll(true);
    (message.closest(".nv-group") ?? {}).open = true;
    message.scrollIntoView({ block: "nearest" });
  }
}
