// @ts-check
// The host of standalone.html.

import { LiveFigure } from "./figure.js";
import { framesIn, transportOf } from "./recording.js";

/** @import { Spec } from "./types.js" */

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

async function start() {
  /** @type {Spec} */
  const spec = JSON.parse(part("spec").textContent);
  spec.hide = new URLSearchParams(location.search).get("hide")?.split(",") ?? [];
  if (spec.hide.includes("text"))
    document.querySelectorAll(".words").forEach((one) => one.remove());
  part("waiting").textContent = "Loading…";
  const frames = await framesIn(part("frames").textContent);
  part("waiting").remove();
  const figure = new LiveFigure({
    parent: part("figure"),
    spec,
    transport: transportOf(spec, async () => frames, "in this file"),
    store: { opened: {}, read: () => ({}), write() {} },
    plotly: async () => null,
  });
  matchMedia("(prefers-color-scheme: dark)").onchange = () => figure.redraw();
}

start();
