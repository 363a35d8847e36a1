// @ts-check
// Playing what `numviz/live/recording.py` writes: a frame for each combination of stops.

import { nearestStop } from "./fields.js";
import { readPacket } from "./wire.js";

/** @import { Control, Spec, Texts, Transport } from "./types.js" */

/**
 * @param {string} base64
 * @returns {Promise<object[]>}
 */
export async function framesIn(base64) {
  const bytes = Uint8Array.from(atob(base64), (sign) => sign.charCodeAt(0));
  return (await readPacket(bytes.buffer)).frames;
}

/** @param {Control} control */
const stopsOf = (control) => control.stops ?? control.options.map(([value]) => value);

/**
 * The stop that a text stands for, or why there is none.
 * @param {Control} control
 * @param {string} text
 */
function stopAt(control, text) {
  if (control.kind === "slider") {
    const isNumber = text.trim() && Number.isFinite(Number(text));
    return isNumber ? nearestStop(control, text) : "Type a number such as 0.5 or 1e3.";
  }
  const stop = stopsOf(control).indexOf(text);
  return stop < 0 ? `${control.label}: there is no such option.` : stop;
}

/**
 * @param {Spec} spec
 * @param {() => Promise<object[]>} allFrames
 * @param {string} where As in "the nearest in this file".
 * @param {object} [opening] The frame at the defaults, which then need not wait for the others.
 * @returns {Transport}
 */
export function transportOf({ controls }, allFrames, where, opening) {
  /** @param {Texts} texts */
  const understood = (texts) => {
    /** @type {Texts[]} */
    const [values, rejected] = [{}, {}];
    const snapped = [];
    let place = 0;
    for (const control of controls) {
      const { name, label, kind } = control;
      const text = (texts[name] ?? control.default).replace("−", "-");
      const [stops, found] = [stopsOf(control), stopAt(control, text)];
      const stop = typeof found === "number" ? found : stops.indexOf(control.default);
      values[name] = stops[stop];
      if (typeof found === "string") rejected[name] = found;
      else if (kind === "slider" && Number(text) !== Number(stops[stop]))
        snapped.push(`${label}: ${text} snapped to ${stops[stop]}, the nearest ${where}.`);
      place = place * stops.length + stop;
    }
    for (const name of Object.keys(texts))
      if (!(name in values)) rejected[name] = `“${name}” cannot be changed ${where}.`;
    return { values, rejected, notice: snapped.join(" "), place, controls: [], losses: {} };
  };
  return {
    async chart(texts) {
      const { place, ...answer } = understood(texts);
      const known = place === understood({}).place ? opening : undefined;
      return { ...answer, frames: [known ?? (await allFrames())[place]] };
    },
    async sweep(name, texts) {
      const frames = await allFrames();
      const stops = controls.find((control) => control.name === name)?.stops ?? [];
      const along = stops.map((stop) => frames[understood({ ...texts, [name]: stop }).place]);
      return { stops: [...stops.keys()], frames: along };
    },
    file: () => Promise.reject(new Error(`There are no downloads ${where}.`)),
  };
}
