// @ts-check
// Buttons that set many controls at once. None of them touches a setting that a link hides.

import { button, el } from "./dom.js";

/** @import { LiveFigure } from "./figure.js" */
/** @import { Texts } from "./types.js" */

/** A preset changes only the settings that it names. The next preset, or Undo, takes that back. */
export class Presets {
  /** @type {{texts: Texts, before: Texts, chip: HTMLElement, understood?: Texts} | null} */
  applied = null;

  /** @param {LiveFigure} figure */
  constructor(figure) {
    this.figure = figure;
    const offered = Object.entries(figure.spec.presets).filter(([, texts]) =>
      Object.keys(texts).every((name) => !figure.hides(name)),
    );
    /** @type {HTMLElement[]} */
    this.chips = offered.map(([label, texts], index) =>
      button(label, () => this.apply(texts, this.chips[index])),
    );
    this.undo = button("Undo", () => this.apply(), { className: "nv-undo" });
    this.element = el("div.presets", { hidden: !offered.length }, "Try", ...this.chips, this.undo);
    this.show();
  }

  /**
   * @param {Texts} [texts]
   * @param {HTMLElement} [chip]
   */
  async apply(texts = {}, chip = undefined) {
    const { figure } = this;
    const { before = {}, understood } = this.applied ?? {};
    const isUntouched = (/** @type {string} */ name) =>
      !understood || figure.wanted[name] === understood[name];
    const back = Object.fromEntries(Object.entries(before).filter(([name]) => isUntouched(name)));
    const now = { ...figure.wanted, ...back };
    const known = Object.keys(texts).filter((name) => name in now);
    /** @type {typeof this.applied} */
    const applied = chip
      ? { texts, chip, before: Object.fromEntries(known.map((name) => [name, now[name]])) }
      : null;
    this.applied = applied;
    await figure.commit({ ...back, ...texts }, { isTypable: false });
    if (applied) applied.understood = figure.wanted;
  }

  forget() {
    this.applied = null;
  }

  show() {
    const { texts = {}, understood, chip: pressed } = this.applied ?? {};
    const holds = Object.keys(texts).every(
      (name) => !understood || this.figure.values[name] === understood[name],
    );
    for (const chip of this.chips) chip.ariaPressed = String(holds && chip === pressed);
    this.undo.hidden = !this.applied;
  }
}

/**
 * Reset goes back to what the link opened with. If that is not the default, a second button does.
 * @param {LiveFigure} figure
 */
export function resetButtons(figure) {
  const { isPaper } = figure.spec;
  const { opened } = figure.host.store;
  const own = Object.keys(opened);
  const hidden = own.filter((name) => figure.hides(name));
  const kept = Object.fromEntries(hidden.map((name) => [name, opened[name]]));
  const toPaper = isPaper && !hidden.length;
  if (own.length === hidden.length) {
    return [button(toPaper ? "Reset to paper" : "Reset", () => figure.reset(kept))];
  }
  return [
    button("Reset", () => figure.reset(opened), { title: "To what this link opened with" }),
    button(toPaper ? "Reset to paper" : "Defaults", () => figure.reset(kept)),
  ];
}
