// Buttons that fetch a file, and "Copy as Python".

import { button, el } from "./dom.js";
import { ask } from "./wire.js";

const changes = new Set();

/** A click can also commit a typed value. Files wait for that, so that they hold it. */
export function waitBeforeDownloads(change) {
  changes.add(change);
  return change.finally(() => changes.delete(change));
}

/** A button that stays disabled while its work runs, and passes a failure's message on. */
function working(text, work, onFailure, properties) {
  const run = async () => {
    control.disabled = true;
    onFailure("");
    while (changes.size) await Promise.allSettled(changes);
    await work().catch((error) => onFailure(error.message));
    control.disabled = false;
  };
  const control = button(text, run, properties);
  return control;
}

export function downloadButton(text, path, parameters, name, onFailure) {
  const save = async () => {
    const href = URL.createObjectURL(await (await ask(path, parameters())).blob());
    el("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return working(text, save, onFailure, { title: `Download ${name}` });
}

/** The script is shown too, because a page served over plain HTTP has no clipboard. */
export function pythonButton(path, parameters, holder, onFailure) {
  const copy = async () => {
    const script = await (await ask(path, parameters())).text();
    const copied = await navigator.clipboard?.writeText(script).then(
      () => true,
      () => false,
    );
    const code = el("pre", { tabIndex: 0 }, script);
    const summary = el(
      "summary",
      {},
      copied ? "Copied to the clipboard" : "Selected: copy it from here",
    );
    holder.replaceChildren(el("details", { open: true }, summary, code));
    if (!copied) getSelection().selectAllChildren(code);
  };
  return working("Copy as Python", copy, onFailure);
}
