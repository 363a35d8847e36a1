// @ts-check
// Asks before the server downloads a model, shows its progress, and can cancel it.
// It imports nothing, because a page also mounts this file by itself.

/**
 * @typedef {{model: string, weights: boolean}} Need
 * @typedef {object} Status
 * @property {"measuring" | "offered" | "waiting" | "fetching" | "here"} state
 * @property {string} message
 * @property {number} fetched
 * @property {number | null} size
 */

const PANEL_STYLE = `display: flex; flex-wrap: wrap; gap: 0.4rem 0.8rem; align-items: center;
  font-size: 0.9rem; line-height: 1.3; padding: 0.5rem 0.7rem;
  border: 1px solid #8886; border-radius: 0.5rem; overflow-wrap: anywhere`;
const BUTTON_STYLE = `font: inherit; color: inherit; background: none; cursor: pointer;
  padding: 0.4rem 0.7rem; border: 1px solid currentColor; border-radius: 0.5rem`;

/** @param {number} bytes */
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0)} MB`;

/**
 * @param {Need} need
 * @param {Status} status
 */
function wording({ model, weights }, { state, fetched, size }) {
  const what = weights ? model : `The tokenizer of ${model}`;
  if (state === "waiting") return `${what} is about to be fetched. Downloads run one at a time.`;
  if (state === "fetching") {
    const share = size ? `: ${megabytes(fetched)} of about ${megabytes(size)}` : "…";
    return `Downloading ${model}${share}`;
  }
  const unknown = state === "measuring" ? "Asking for its size…" : "Its size is unknown.";
  const amount = size === null ? unknown : `It takes about ${megabytes(Math.max(size, 1e5))}.`;
  return `${what} is not on this server yet. Once fetched from the Hugging Face hub, it works offline. ${amount}`;
}

/**
 * The panel asks the server for news for as long as it is on the page.
 * @param {string} route the address of the server's `models` route
 * @param {Need} need
 * @param {() => void} onHere
 */
export function downloadPanel(route, need, onHere) {
  const panel = Object.assign(document.createElement("div"), { className: "nv-download" });
  const words = document.createElement("div");
  const bar = Object.assign(document.createElement("progress"), { ariaLabel: "Downloaded" });
  const message = Object.assign(document.createElement("div"), { role: "alert" });
  const action = Object.assign(document.createElement("button"), { type: "button" });
  panel.style.cssText = PANEL_STYLE;
  action.style.cssText = BUTTON_STYLE;
  words.style.flex = "1 1 10rem";
  bar.style.width = "100%";
  message.style.cssText = "width: 100%; font-weight: 600";
  panel.append(words, action, bar, message);

  /** @type {Status} */
  let status = { state: "measuring", message: "", fetched: 0, size: null };
  let asked = 0;
  const isRunning = () => status.state === "waiting" || status.state === "fetching";

  function show() {
    panel.dataset.state = status.state;
    words.textContent = wording(need, status);
    if (message.textContent !== status.message) message.textContent = status.message;
    message.hidden = !status.message;
    bar.hidden = !isRunning();
    if (status.size) bar.value = status.fetched / status.size;
    action.textContent = isRunning() ? "Cancel the download" : "Download it";
  }

  /** @param {string} method */
  async function ask(method) {
    const mine = ++asked;
    const query = new URLSearchParams({ model: need.model, weights: String(need.weights) });
    let news = { ...status, message: "The server did not answer." };
    try {
      const response = await fetch(`${route}?${query}`, { method });
      if (response.ok) news = await response.json();
      else if (response.status === 400) news.message = await response.text();
    } catch {
      // It is asked again below.
    }
    if (mine !== asked) return;
    if (news.state === "here") return onHere();
    status = news;
    show();
    const again = () => mine === asked && panel.isConnected && ask("GET");
    setTimeout(again, status.state === "offered" ? 3000 : 500);
  }

  action.onclick = () => ask(isRunning() ? "DELETE" : "PUT");
  show();
  ask("GET");
  return panel;
}
