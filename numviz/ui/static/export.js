// @ts-check
// A button that fetches a file of the visitor's own, and says why if that fails.

const STYLE = `
  button {
    font: inherit; color: inherit; background: none; cursor: pointer; min-height: 2.5rem;
    padding: 0 0.75rem; border: 1px solid var(--st-border-color); border-radius: 0.5rem;
  }
  button:hover:enabled { border-color: var(--st-primary-color); }
  button:disabled { cursor: progress; opacity: 0.6; }
  [role=alert] { color: var(--st-red-text-color); font-size: 0.875rem; }`;

/**
 * @param {string} path
 * @param {string} name
 */
async function save(path, name) {
  // The click may have committed a typed setting, which is in the address once its chart is.
  while (document.querySelector("[data-figure][data-state=waiting]")) {
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  const response = await fetch(path + location.search).catch(() => null);
  if (!response || response.status >= 500) throw new Error("The server did not answer. Try again.");
  if (!response.ok) throw new Error(await response.text());
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {{data: {label: string, name: string, path: string}, parentElement: ShadowRoot}} host */
export default function ({ data, parentElement }) {
  if (parentElement.querySelector("button")) return;
  const style = Object.assign(document.createElement("style"), { textContent: STYLE });
  const button = Object.assign(document.createElement("button"), { textContent: data.label });
  const message = Object.assign(document.createElement("div"), { role: "alert" });
  button.onclick = async () => {
    button.disabled = true;
    message.textContent = "";
    await save(data.path, data.name).catch((error) => (message.textContent = error.message));
    button.disabled = false;
  };
  parentElement.append(style, button, message);
}
