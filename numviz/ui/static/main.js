// What Streamlit calls: `render` on every change of data or theme, and `remove` at the end.

import { el } from "../../live/static/dom.js";
import { LiveFigure } from "../../live/static/figure.js";
import { fitToWindow } from "../../live/static/fit.js";
import { downloadPanel } from "../../live/static/models.js";
import { transportOver } from "../../live/static/wire.js";
import { ask, plotlyFrom } from "./http.js";
import { addZipButton, completeLinks, holdAnchor, showOpenTab, startShell } from "./shell.js";
import { addressStore, carrying } from "./url.js";

const mounted = new Map();
const growth = new ResizeObserver(() => {
  requestAnimationFrame(fitAll);
  holdAnchor();
  showOpenTab();
});
let plotly;
startShell((owner, texts) =>
  mounted.forEach(({ figure }) => figure.spec.key === owner && figure.open(texts)),
);

addEventListener("resize", fitAll);

function fit(figure) {
  const isAlone = Boolean(figure.element.closest(".st-key-numviz_alone"));
  return fitToWindow(figure, isAlone && figure.hides("text"));
}

function fitAll() {
  mounted.forEach(({ figure }) => fit(figure) && figure.chart.settle());
}

export function render(component) {
  const { data, parentElement } = component;
  if (!parentElement.isConnected) return; // A rerun took it off the page while this module loaded.
  completeLinks();
  if (data.shell) return data.bare || addZipButton(parentElement);
  const old = mounted.get(parentElement);
  if (old && identity(old.component.data) === identity(data)) {
    // A new session gives a visitor's own figure a new source. What is being typed in it stays.
    const isNew = ["source", "revision"].some((name) => data[name] !== old.component.data[name]);
    old.component = component;
    if (isNew) old.figure.refresh();
    return old.figure.redraw();
  }
  unmount(parentElement);
  const entry = { component };
  entry.figure = new LiveFigure(hostOf(entry));
  mounted.set(parentElement, entry);
  if (entry.link) entry.figure.element.append(entry.link);
  growth.observe(entry.figure.element);
  growth.observe(parentElement.closest('[data-testid="stMainBlockContainer"]'));
}

/** Streamlit also calls this for a render that a newer one overtook. */
export function remove({ parentElement }) {
  if (!parentElement.isConnected) unmount(parentElement);
}

function unmount(parent) {
  const { figure } = mounted.get(parent) ?? {};
  if (figure) growth.unobserve(figure.element);
  figure?.remove();
  mounted.delete(parent);
}

const identity = ({ key, controls, start, stem, show, onward }) =>
  JSON.stringify([key, controls, start, stem, show, onward]);

function hostOf(entry) {
  const { data, parentElement } = entry.component;
  const { key, onward } = data;
  plotly ??= plotlyFrom(new URL("plotly.js", new URL(data.script, location.href)).href, () =>
    mounted.forEach(({ figure }) => figure.redraw()),
  );
  if (onward) entry.link = el("a.onward", {}, onward.label);
  return {
    parent: parentElement,
    spec: data,
    store: addressStore(key),
    plotly,
    offerDownload: (need, onDone) => downloadPanel("numviz/models", need, onDone),
    transport: transportOver(async (route, ...rest) => {
      const { source } = entry.component.data;
      return (await ask(`figures/${source}/${route}`, ...rest)).bytes;
    }),
    onValues(values) {
      mounted.forEach(({ figure }) => figure.followFormula());
      fit(entry.figure);
      if (onward) entry.link.href = onwardAddress(onward, entry.figure, values);
    },
  };
}

function onwardAddress({ page, id, fixed, names }, figure, values) {
  const own = Object.entries(values).filter(
    ([name]) => !figure.hides(name) && names.includes(name),
  );
  const pairs = Object.entries({ ...fixed, ...Object.fromEntries(own) });
  const query = new URLSearchParams(pairs.map(([name, text]) => [`${id}.${name}`, text]));
  return carrying(`./${page}?${query}#${id}`, id);
}
