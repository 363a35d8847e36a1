// @ts-check
// The host of standalone.html. Its transport looks frames up: one for each combination of stops.

import { nearestStop } from "./fields.js";
import { LiveFigure } from "./figure.js";
import { readPacket } from "./wire.js";

/** @import { Spec, Texts, Transport } from "./types.js" */

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {Spec} spec
 * @param {object[]} frames
 * @returns {Transport}
 */
function transportOf({ controls }, frames) {
  /** @param {Texts} texts */
  const understood = (texts) => {
    /** @type {Texts[]} */
    const [values, rejected] = [{}, {}];
    const snapped = [];
    let place = 0;
    for (const slider of controls) {
      const { name, stops } = slider;
      const text = (texts[name] ?? slider.default).replace("−", "-");
      const isNumber = text.trim() && Number.isFinite(Number(text));
      if (!isNumber) rejected[name] = "Type a number such as 0.5 or 1e3.";
      const stop = nearestStop(slider, isNumber ? text : slider.default);
      values[name] = stops[stop];
      if (isNumber && Number(text) !== Number(stops[stop]))
        snapped.push(`${slider.label}: ${text} snapped to ${stops[stop]}, the nearest in this file.`);
      place = place * stops.length + stop;
    }
    const notice = snapped.join(" ");
    return { values, rejected, notice, frames: [frames[place]], controls: [], losses: {} };
  };
  return {
    chart: async (texts) => understood(texts),
    async sweep(name, texts) {
      const stops = controls.find((slider) => slider.name === name)?.stops ?? [];
      const along = stops.map((stop) => understood({ ...texts, [name]: stop }).frames[0]);
      return { stops: [...stops.keys()], frames: along };
    },
    file: () => Promise.reject(new Error("This file has no downloads.")),
  };
}

async function start() {
  /** @type {Spec} */
  const spec = JSON.parse(part("spec").textContent);
  spec.hide = new URLSearchParams(location.search).get("hide")?.split(",") ?? [];
  if (spec.hide.includes("text"))
    document.querySelectorAll(".words").forEach((one) => one.remove());
  const bytes = Uint8Array.from(atob(part("frames").textContent), (sign) => sign.charCodeAt(0));
  part("waiting").textContent = "Loading…";
  const { frames } = await readPacket(bytes.buffer);
  part("waiting").remove();
  const figure = new LiveFigure({
    parent: part("figure"),
    spec,
    transport: transportOf(spec, frames),
    store: { opened: {}, read: () => ({}), write() {} },
    plotly: async () => null,
  });
  matchMedia("(prefers-color-scheme: dark)").onchange = () => figure.redraw();
}

start();
