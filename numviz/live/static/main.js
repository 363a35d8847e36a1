// What Streamlit calls: `render` on every change of data or theme, and `remove` at the end.

import { el, load } from "./dom.js";
import { downloadButton } from "./downloads.js";
import { LiveFigure } from "./figure.js";
import { allSettings } from "./url.js";

const loadStyle = (name) =>
  load("link", { rel: "stylesheet", href: new URL(name, import.meta.url) });
await Promise.all(["figure.css", "controls.css", "chart.css"].map(loadStyle));

const figures = new WeakMap();

export function render(host) {
  const { data, parentElement } = host;
  if (!parentElement.isConnected) return; // A rerun took it off the page while this module loaded.
  if (data.shell) return renderShell(host);
  const figure = figures.get(parentElement);
  if (figure && identity(figure.spec) === identity(data)) return figure.update(host);
  figure?.remove();
  figures.set(parentElement, new LiveFigure(host));
}

/** Streamlit also calls this for a render that a newer one overtook. */
export function remove({ parentElement }) {
  if (!parentElement.isConnected) figures.get(parentElement)?.remove();
}

const identity = ({ source, key, controls, defaults, stem }) =>
  JSON.stringify([source, key, controls, defaults, stem]);

function renderShell({ data, parentElement }) {
  if (data.bare || parentElement.querySelector(".nv-shell")) return;
  const message = el("div.message", { role: "alert" });
  const say = (text) => (message.textContent = text);
  const zip = downloadButton(
    "↓ All figures as ZIP",
    `${data.api}/figures.zip`,
    allSettings,
    "numviz-figures.zip",
    say,
  );
  parentElement.append(el("div.shell", {}, zip, message));
}
