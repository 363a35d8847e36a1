// @ts-check
// The host in a notebook: the kernel is the transport, and the widget's model is the store.

import { el } from "../live/static/dom.js";
import { LiveFigure } from "../live/static/figure.js";
import { inflate, transportOver } from "../live/static/wire.js";

/** @import { Texts } from "../live/static/types.js" */

/**
 * @typedef {object} Model What anywidget gives.
 * @property {(name: string) => any} get
 * @property {(name: string, value: unknown) => void} set
 * @property {() => void} save_changes
 * @property {(message: object) => void} send
 * @property {(event: string, listener: (...values: any[]) => void) => void} on
 */

/** @typedef {(route: string, parameters: Texts) => Promise<ArrayBuffer>} Ask */

/**
 * @param {Model} model
 * @returns {Ask}
 */
function askerOf(model) {
  /** @type {Map<number, [(bytes: ArrayBuffer) => void, (error: Error) => void]>} */
  const waiting = new Map();
  model.on("msg:custom", ({ id, error }, buffers) => {
    const [resolve, reject] = waiting.get(id) ?? []; // It may be for another view.
    waiting.delete(id);
    if (error) return reject?.(new Error(error));
    const [{ buffer, byteOffset, byteLength }] = buffers;
    resolve?.(buffer.slice(byteOffset, byteOffset + byteLength));
  });
  return (route, parameters) =>
    new Promise((resolve, reject) => {
      const id = Math.random();
      waiting.set(id, [resolve, reject]);
      model.send({ id, route, parameters });
    });
}

/** @param {Ask} ask */
async function loadPlotly(ask) {
  const code = await inflate(await ask("plotly", {}));
  const src = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
  await new Promise((onload) =>
    document.head.append(el("script", { src, onload, onerror: onload })),
  );
  URL.revokeObjectURL(src);
}

/** @param {Texts} texts */
const textOf = (texts) => JSON.stringify(Object.entries(texts).sort());

/** @param {{model: Model, el: HTMLElement}} view */
function render({ model, el: holder }) {
  const ask = askerOf(model);
  const spec = model.get("_spec");
  const parent = el("div.notebook", {}, el("h3", {}, spec.title));
  // Keys pressed on a control are not the notebook's shortcuts.
  parent.dataset.lmSuppressShortcuts = true;
  holder.append(parent);
  /** @type {Texts} */
  let shown = model.get("changes");
  /** @type {Promise<void> | undefined} */
  let loading;
  const figure = new LiveFigure({
    parent,
    spec,
    transport: transportOver(ask),
    store: {
      opened: model.get("_opened"),
      read: () => shown,
      write(/** @type {Texts} */ changes) {
        if (textOf(changes) === textOf(shown)) return;
        model.set("changes", (shown = changes));
        model.save_changes();
      },
    },
    async plotly() {
      if (!("Plotly" in window)) await (loading ??= loadPlotly(ask).catch(() => {}));
      return Reflect.get(window, "Plotly") ?? null;
    },
  });
  model.on("change:changes", () => {
    if (textOf(model.get("changes")) !== textOf(shown)) figure.open((shown = model.get("changes")));
  });
  const themes = new MutationObserver(() => setTimeout(() => figure.redraw(), 200));
  themes.observe(document.body, { attributeFilter: ["class", "data-jp-theme-light"] });
  return () => {
    themes.disconnect();
    figure.remove();
  };
}

export default { render };
