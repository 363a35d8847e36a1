// @ts-check
// The page's one live figure, and the files that hold its frames.

import { el } from "../../live/static/dom.js";
import { LiveFigure } from "../../live/static/figure.js";
import { fitToWindow } from "../../live/static/fit.js";
import { framesIn, transportOf } from "../../live/static/recording.js";
import { storeOf } from "./address.js";

/**
 * @typedef {object} View What `figure_place` in folder.py writes.
 * @property {import("../../live/static/types.js").Spec} spec
 * @property {string[]} files A recording; in the lesson, one before the answer and one after.
 * @property {string} [opening] The first frame, so that it need not wait for the file.
 * @property {boolean} [returnsToQuestion] Whether an answer puts the control back.
 */

/** @type {Map<string, Promise<object[]>>} */
const loaded = new Map();
/** @type {LiveFigure | undefined} */
let shown;
matchMedia("(prefers-color-scheme: dark)").onchange = () => shown?.redraw();
addEventListener("resize", () => shown && fitToWindow(shown) && shown.chart.settle());

/** @param {string} id */
export const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @returns {View} */
export const readView = () => JSON.parse(part("view").textContent);

/** @param {string} src */
function framesAt(src) {
  const frames =
    loaded.get(src) ??
    new Promise((resolve, reject) => {
      const onload = () => resolve(framesIn(script.dataset.frames));
      const onerror = () => {
        loaded.delete(src);
        reject(new Error(`The file ${src.split("?")[0]} could not be loaded.`));
      };
      const script = el("script", { src, onload, onerror });
      document.head.append(script);
    });
  loaded.set(src, frames);
  return frames;
}

export function unmount() {
  shown?.remove();
  shown = undefined;
}

/** @param {number} file Which of the view's recordings to show. */
export async function mount(file = 0) {
  const { spec, files, opening } = readView();
  const first = opening ? (await framesIn(opening))[0] : undefined;
  const parent = part("figure");
  // The place keeps its height while one figure replaces another, so the page does not jump.
  parent.style.minHeight = `${parent.offsetHeight}px`;
  unmount();
  shown = new LiveFigure({
    parent,
    spec,
    transport: transportOf(spec, () => framesAt(files[file]), "on this site", first),
    store: storeOf(spec.key),
    plotly: async () => null,
    onValues() {
      if (shown) fitToWindow(shown);
      parent.style.minHeight = "";
      // These only load ahead. A failure is shown once the frames are needed.
      Promise.allSettled(files.map(framesAt));
    },
  });
}
