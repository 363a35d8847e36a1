// @ts-check
// Parts that several kinds of control share.

import { el } from "./dom.js";

/** @import { Control } from "./types.js" */

/**
 * Make a field commit on Enter or on leaving it. What is still being typed is never overwritten.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {(text: string) => void} commit
 * @returns {(text: string) => void} Shows a value.
 */
export function typedInto(field, commit) {
  let isDraft = false;
  field.addEventListener("input", () => (isDraft = true));
  field.addEventListener("blur", () => (isDraft = false));
  field.addEventListener("change", () => {
    if (!isDraft) return;
    isDraft = false;
    commit(field.value);
  });
  return (text) => {
    if (!isDraft && field.value !== text) field.value = text;
  };
}

/**
 * @param {string} type
 * @param {string} group
 * @param {[string, string]} option
 * @returns {HTMLLabelElement}
 */
export const chipOf = (type, group, [value, label]) =>
  el("label.chip", {}, el("input", { type, value, name: group }), label);

/**
 * Where a value lies along a slider. A logarithmic one may have 0 and negative stops too.
 * @param {Control} slider
 * @param {string | number} value
 */
export const placeOn = ({ log }, value) => (log ? Math.asinh(Number(value) * 1e30) : Number(value));

/**
 * @param {Control} slider
 * @param {string | number} value
 */
export function nearestStop(slider, value) {
  const place = placeOn(slider, value);
  const distances = slider.stops.map((stop) => Math.abs(placeOn(slider, stop) - place));
  return distances.indexOf(Math.min(...distances));
}

/**
 * The parts of a list. A comma inside brackets belongs to a formula.
 * @param {string} text
 */
export function splitList(text) {
  const parts = [""];
  let depth = 0;
  for (const sign of text) {
    depth += Number(sign === "(") - Number(sign === ")");
    if (sign === "," && depth <= 0) parts.push("");
    else parts[parts.length - 1] += sign;
  }
  return parts.filter(Boolean);
}
