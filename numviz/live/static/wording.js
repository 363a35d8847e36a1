// @ts-check
// The download menu's fields for an author's own words. render/rewording.py explains their names.

import { el, setChildren } from "./dom.js";

/** @import { Store, Texts } from "./types.js" */
/** @typedef {[name: string, label: string, present: string]} Place */

const MOST_CHARACTERS = 200;
const MOST_SERIES = 40;

/**
 * One field for all panels where they agree, and otherwise one for each. A filled one stays.
 * @param {string} name
 * @param {string} label
 * @param {string[]} texts
 * @param {Texts} given
 * @returns {Place[]}
 */
function panelPlaces(name, label, texts, given) {
  /** @type {Place[]} */
  const each = texts.map((text, index) => [`${name}${index + 1}`, `${label} ${index + 1}`, text]);
  const agree = (name === "panel" ? texts.length : new Set(texts).size) === 1;
  if (!agree && !given[name]) return each;
  return [[name, label, texts[0]], ...each.filter(([one]) => given[one])];
}

/**
 * @param {string} title
 * @param {any[]} panels
 * @param {Texts} given
 * @returns {Place[]}
 */
function placesIn(title, panels, given) {
  const series = panels.flatMap((panel) => panel.series);
  const listed = series.filter(({ legend }) => legend);
  const names = new Set((listed.length ? listed : series).map(({ name, label }) => label || name));
  const grid = panels.find((panel) => panel.grid)?.grid;
  const titles = panels.map((panel) => panel.title);
  const [xs, ys] = ["x", "y"].map((axis) => panels.map((panel) => panel[axis].label));
  return /** @type {Place[]} */ ([
    ["title", "Title", title],
    ...panelPlaces("panel", "Title of panel", titles, given),
    ...panelPlaces("x", "Horizontal axis", xs, given),
    ...panelPlaces("y", "Vertical axis", ys, given),
    ...(grid ? [["scale", "Colour scale", grid.scale.label]] : []),
    ...[...names].slice(0, MOST_SERIES).map((name) => [`series.${name}`, `Series ${name}`, name]),
  ]);
}

export class Wording {
  element = el("div.wording");
  hint = el("p", {}, "Your own words for an image or HTML file. A single space removes a text.");
  /** @type {Map<string, HTMLLabelElement>} */
  fields = new Map();

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    /** @type {Texts} */
    this.words = store.readWords?.() ?? {};
  }

  /**
   * @param {string} title
   * @param {any[]} panels
   */
  show(title, panels) {
    const fields = placesIn(title, panels, this.words).map(([name, label, present]) => {
      const field = this.fields.get(name) ?? this.field(name, label);
      Object.assign(field.control ?? {}, { placeholder: present });
      return field;
    });
    setChildren(this.element, [this.hint, ...fields]);
  }

  /**
   * @param {string} name
   * @param {string} label
   */
  field(name, label) {
    const value = this.words[name] ?? "";
    const input = el("input", { type: "text", maxLength: MOST_CHARACTERS, value });
    input.onchange = () => {
      if (input.value) this.words[name] = input.value;
      else delete this.words[name];
      this.store.writeWords?.(this.words);
    };
    const field = el("label", {}, el("span", {}, label), input);
    this.fields.set(name, field);
    return field;
  }

  parameters() {
    return Object.fromEntries(
      Object.entries(this.words).map(([name, text]) => [`_words.${name}`, text]),
    );
  }
}
