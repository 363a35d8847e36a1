// A figure's controls, built from their declarations. Every value is the text that a URL holds.

import { el } from "./dom.js";
import { sliderOf } from "./slider.js";

const MOST_CHIP_LETTERS = 34;
let lastId = 0;

function chipsOf(control, type, id, onchange) {
  const inputs = control.options.map(([value]) => el("input", { type, value, name: id }));
  const chosen = () => inputs.filter((input) => input.checked).map((input) => input.value);
  const chips = inputs.map((input, index) =>
    el("label.chip", {}, input, control.options[index][1]),
  );
  const group = el(
    "div.chips",
    { role: type === "radio" ? "radiogroup" : "group", ariaLabel: control.label },
    ...chips,
  );
  group.onchange = () => onchange(chosen().join(","));
  return {
    children: [el("span", {}, control.label), group],
    show: (text) =>
      inputs.forEach((input) => (input.checked = text.split(",").includes(input.value))),
  };
}

const KINDS = {
  slider: (control, _, id, figure) => sliderOf(control, figure, id),
  several: (control, set, id) => chipsOf(control, "checkbox", id, set),
  choice(control, set, id) {
    const letters = control.options.map(([, label]) => label).join("").length;
    if (letters <= MOST_CHIP_LETTERS && control.options.length < 5)
      return chipsOf(control, "radio", id, set);
    const options = control.options.map(([value, label]) => el("option", { value }, label));
    const select = el("select", { id, onchange: () => set(select.value) }, ...options);
    return {
      children: [el("label", { htmlFor: id }, control.label), select],
      show: (text) => (select.value = text),
    };
  },
  toggle(control, set) {
    const input = el("input", {
      type: "checkbox",
      onchange: () => set(input.checked ? "on" : "off"),
    });
    return {
      children: [el("label.toggle", {}, input, control.label)],
      show: (text) => (input.checked = text === "on"),
    };
  },
  text(control, set, id) {
    const input = el("input", {
      type: "text",
      id,
      placeholder: control.placeholder,
      spellcheck: false,
    });
    input.onchange = () => set(input.value);
    return {
      children: [el("label", { htmlFor: id }, control.label), input],
      show: (text, force) => (force || document.activeElement !== input) && (input.value = text),
    };
  },
};

export class Controls {
  element = el("div.controls");

  constructor(declarations, figure) {
    const groups = new Map([["", this.element]]);
    this.widgets = declarations.map((control) => {
      const set = (text) => figure.commit({ [control.name]: text });
      const widget = KINDS[control.kind](control, set, `nv-control-${++lastId}`, figure);
      const message = el("div.message", { role: "alert" });
      const element = el(
        `div.control.is-${control.kind}`,
        { title: control.help },
        ...widget.children,
        message,
      );
      element.dataset.name = control.name;
      if (!groups.has(control.group)) {
        const inner = el("div.controls");
        groups.set(control.group, inner);
        this.element.append(el("details.group", {}, el("summary", {}, control.group), inner));
      }
      groups.get(control.group).append(element);
      return { ...widget, control, element, message };
    });
  }

  /** Unfold the groups if there is room, and any group with a changed value. */
  unfold(values, defaults, hasRoom) {
    for (const { control, element } of this.widgets) {
      const group = element.closest(".nv-group");
      if (group && (hasRoom || values[control.name] !== defaults[control.name])) group.open = true;
    }
  }

  /** Stop every slider that is playing, but for the named one. */
  pause(except) {
    for (const { control, interrupt } of this.widgets) if (control.name !== except) interrupt?.();
  }

  /** `edited` names the fields to overwrite even while they have the cursor. */
  show(values, edited = [], rejected = {}) {
    for (const { control, element, message, show } of this.widgets) {
      const { name, when } = control;
      element.hidden =
        Boolean(when) && !values[when[0]].split(",").some((value) => when[1].includes(value));
      if (message.textContent !== (rejected[name] ?? ""))
        message.textContent = rejected[name] ?? "";
      // A refused text stays in its field, so that it can be mended.
      if (!(rejected[name] && control.kind === "text")) show(values[name], edited.includes(name));
    }
  }
}
