// @ts-check
// The choice of losses, with a field for a formula of one's own.

import { button, el, setChildren } from "./dom.js";
import { chipOf, splitList, typedInto } from "./fields.js";

/** @import { LiveFigure } from "./figure.js" */
/** @import { Control, Formula, Host, OwnLoss, Spec, Texts } from "./types.js" */

const PREFIX = "formula:";
const SYNTAX =
  "v is the prediction and t the target. Any other letter gets a slider. " +
  "You can also paste a loss from Keras, NumPy or torch.";
/** @param {string} loss */
const isFormula = (loss) => loss.startsWith(PREFIX);

/**
 * The changes that put a formula into a loss control, in place of the one that is there.
 * @param {Control} control
 * @param {string} chosen
 * @param {Formula} formula
 * @returns {Texts}
 */
export function withFormula(control, chosen, { text, constants }) {
  const others = control.kind === "losses" ? splitList(chosen) : [];
  const replaced = others.filter(isFormula).at(-1);
  const losses = [...others.filter((loss) => loss !== replaced), ...(text ? [PREFIX + text] : [])];
  const values = Object.entries(constants).map(([key, value]) => [`formula.${key}`, value]);
  return { [control.name]: losses.join(",") || control.default, ...Object.fromEntries(values) };
}

/**
 * Ties each changed constant to its loss, since its short name may pass to a newly chosen one.
 * @param {Texts} values
 * @param {Control[]} controls
 * @param {Texts} replaced Those that get a new value anyway.
 * @returns {Texts}
 */
export function underFullNames(values, controls, replaced) {
  const tied = { ...values };
  for (const { name, full_name: full, default: usual } of controls) {
    if (!full || name in replaced || values[name] === usual) continue;
    tied[name] = usual;
    tied[full] = values[name];
  }
  return tied;
}

/**
 * @param {Texts} values
 * @param {Record<string, OwnLoss>} losses
 * @returns {Formula | null} The last of the chosen formulas, with its constants' values.
 */
export function formulaIn(values, losses) {
  const name = Object.keys(losses).filter(isFormula).at(-1);
  if (!name) return null;
  const holders = Object.entries(losses[name].constants ?? {});
  const constants = Object.fromEntries(holders.map(([key, holder]) => [key, values[holder]]));
  return { text: name.slice(PREFIX.length), constants };
}

/**
 * The constants to which new code assigns another number, which then wins over their sliders.
 * @param {string} text
 * @param {Formula | null} before
 * @returns {Texts}
 */
function reassigned(text, before) {
  const [now, earlier] = [text, before?.text ?? ""].map((code) =>
    [...code.matchAll(/(\w+)(?:: *float)? *= *([\d.]+(?:e-?\d+)?) *[,;)\n#]/g)].map(
      ([, name, number]) => [name, number],
    ),
  );
  const old = Object.fromEntries(earlier);
  return Object.fromEntries(
    now.filter(([name, number]) => name in (before?.constants ?? {}) && number !== old[name]),
  );
}

/**
 * The formula of a figure that is about one formula follows the visitor, even if it was not typed.
 * @param {{spec: Spec, values: Texts, losses: Record<string, OwnLoss>, host: Host}} figure
 *   One that is leaving the page.
 */
export function handOnFormula({ spec, values, losses, host: { store } }) {
  const formula = formulaIn(values, losses);
  const isAboutIt = spec.controls.some((control) => "wide" in control && control.wide);
  if (formula && isAboutIt && formula.text !== store.formula?.()?.text) {
    store.keepFormula?.(formula, true);
  }
}

/**
 * @param {Control} control
 * @param {LiveFigure} figure
 * @param {string} id
 */
export function lossesOf(control, figure, id) {
  const { name, label, starters } = control;
  const type = control.kind === "losses" ? "checkbox" : "radio";
  const chips = new Map(control.options.map((option) => [option[0], chipOf(type, id, option)]));
  const role = type === "radio" ? "radiogroup" : "group";
  const group = el("div.chips", { role, ariaLabel: label });
  const field = el("textarea.formula", {
    ...{ rows: 1, ariaLabel: "Type a formula", placeholder: "or type one: abs(v-t)^p" },
    ...{ spellcheck: false, autocapitalize: "off", autocomplete: "off" },
  });
  const typeset = el("div.typeset", { tabIndex: 0, role: "group", ariaLabel: "The formula" });
  /** @type {Formula | null} The last one here or in another figure. Its chip stays when off. */
  let offered = null;
  let mathml = "";

  /** @param {Formula} formula */
  const use = (formula) => {
    if (!formula.text) figure.host.store.keepFormula?.((offered = null), true);
    figure.commit(withFormula(control, figure.values[name], formula));
  };
  const showFormula = typedInto(field, (typed) => {
    // The server puts pasted code on one line.
    const text = typed.trim();
    use(text === offered?.text ? offered : { text, constants: reassigned(text, offered) });
  });
  // It wraps, so that all of a long formula can be seen, and Enter commits it.
  const fit = () => {
    field.style.height = "";
    if (field.scrollHeight) field.style.height = `${field.scrollHeight + 2}px`;
  };
  field.oninput = fit;
  field.onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type));
  };
  group.onchange = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    const chosen = [...group.querySelectorAll(":checked")].map((input) => input.value).join(",");
    const isBack = offered && target.checked && target.value === PREFIX + offered.text;
    figure.commit({ ...(offered && isBack && withFormula(control, "", offered)), [name]: chosen });
  };
  const examples = starters.map(([title, text, constants]) =>
    button(title, () => use({ text, constants })),
  );
  const help = el(
    "details.starters",
    {},
    el("summary", {}, "Formulas to start from"),
    el("p.help", {}, SYNTAX),
    el("div.chips", {}, ...examples),
  );

  return {
    heading: [el("span", {}, label)],
    children: [group, field],
    below: [typeset, help],
    field,
    /**
     * @param {string} text
     * @param {boolean} isRefused
     */
    show(text, isRefused) {
      const chosen = splitList(text);
      /** @type {Record<string, OwnLoss>} */
      const own = Object.fromEntries(
        Object.entries(figure.losses).filter(([loss]) => chosen.includes(loss)),
      );
      const formula = formulaIn(figure.values, own);
      offered = formula ?? figure.host.store.formula?.() ?? offered;
      const spare = offered ? PREFIX + offered.text : "";
      for (const loss of chips.keys()) {
        if (isFormula(loss) && !own[loss] && loss !== spare) chips.delete(loss);
      }
      for (const loss of [...Object.keys(own), spare].filter((one) => one && !chips.has(one))) {
        chips.set(
          loss,
          chipOf(type, id, [loss, loss === spare ? "Your formula" : own[loss].label]),
        );
      }
      setChildren(group, [...chips.values()]);
      for (const input of group.querySelectorAll("input")) {
        input.checked = chosen.includes(input.value);
      }
      const before = field.value;
      if (!isRefused && (formula || !chosen.some(isFormula))) showFormula(offered?.text ?? "");
      if (field.value !== before) fit();
      const markup = (formula && own[spare].mathml) || "";
      // The server writes it from the parsed formula, so it holds none of the visitor's text.
      if (markup !== mathml) typeset.innerHTML = mathml = markup;
    },
  };
}
