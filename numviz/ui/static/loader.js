// @ts-check
// The component that Streamlit runs. It fetches our one script, which the browser can cache.

const PAUSES_MS = [300, 1000, 3000];
/** @type {Promise<any> | undefined} */
let loading;
let tries = 0;
/** @type {Map<HTMLElement, () => void>} What waits for the script, and how to start it again. */
const waiting = new Map();

/** @param {string} path */
async function load(path) {
  for (const pause of [...PAUSES_MS, 0]) {
    try {
      // A browser remembers a failed import, so each try has an address of its own.
      return await import(new URL(tries++ ? `${path}?try=${tries}` : path, location.href).href);
    } catch {
      await new Promise((wake) => setTimeout(wake, pause));
    }
  }
  loading = undefined;
}

/** @param {{data: {script: string, hasChart?: boolean, key?: string}, parentElement: HTMLElement}} host */
export default function (host) {
  const { data, parentElement } = host;
  const start = async () => {
    parentElement.querySelector(":scope > .nv-waiting")?.remove();
    const note = Object.assign(document.createElement("p"), { className: "nv-waiting" });
    if (data.key && !parentElement.querySelector(".nv-figure")) parentElement.append(note);
    Object.assign(note, { role: "status", textContent: "Loading the figure…" });
    note.style.minHeight = data.hasChart ? "47vh" : "";
    waiting.set(parentElement, start);
    const module = await (loading ??= load(data.script));
    if (module) {
      note.remove();
      waiting.delete(parentElement);
      return module.render(host);
    }
    const onclick = () => [...waiting.values()].forEach((restart) => restart());
    const button = Object.assign(document.createElement("button"), { onclick });
    button.textContent = "Try again";
    note.replaceChildren("The figure's script could not be loaded. ", button);
  };
  // The script may come for the next page, after it failed for this one.
  if (!loading) [...waiting].forEach(([parent, restart]) => parent.isConnected && restart());
  start();
  return async () => (await loading)?.remove(host);
}
