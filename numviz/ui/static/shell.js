// @ts-check
// What the app's pages need around their figures: links, anchors, the sidebar and the ZIP.

import { el, setText } from "../../live/static/dom.js";
import { downloadButton } from "../../live/static/downloads.js";
import { ask } from "./http.js";
import { allSettings, carrying, takeOverAddress, writeParameters, writeSettings } from "./url.js";

/** @typedef {(owner: string, texts: Record<string, string>) => void} ShowSettings */

const PAGE_LINKS =
  '[data-testid="stSidebarNavLink"], [data-testid="stPageLink-NavLink"], a[data-change]';
const NARROW = "(max-width: 768px)";
const zipMessage = el("div.message", { role: "alert" });
/** @type {WeakMap<Element, {own: string, written: string}>} */
const links = new WeakMap();
let anchor = "";

/** Streamlit follows a plain click itself, but a new tab gets only what the link holds. */
export function completeLinks() {
  for (const link of document.querySelectorAll(PAGE_LINKS)) {
    if (!(link instanceof HTMLAnchorElement) || link.origin !== location.origin) continue;
    const known = links.get(link);
    const own = known?.written === link.href ? known.own : link.href;
    link.href = carrying(own);
    links.set(link, { own, written: link.href });
  }
}

/** Figures grow as they load, so the address's anchor is held until the reader takes over. */
export function holdAnchor() {
  if (!anchor) return;
  const figure = document.querySelector(`[data-figure="${CSS.escape(anchor)}"]`);
  (document.getElementById(anchor) ?? figure)?.scrollIntoView();
}

/** On a phone the row of tabs is wider than the screen. */
export function showOpenTab() {
  const tab = document.querySelector(".st-key-numviz_tab_open");
  const row = tab?.closest(".st-key-numviz_tabs");
  if (!tab || !row) return;
  const [own, all] = [tab, row].map((part) => part.getBoundingClientRect());
  row.scrollLeft += (own.left + own.right - all.left - all.right) / 2;
}

/** @param {MouseEvent} event */
function closeSidebar({ target }) {
  const isChoice = target instanceof Element && target.closest('[data-testid="stSidebarNavLink"]');
  if (!isChoice || !matchMedia(NARROW).matches) return;
  setTimeout(() => {
    const open = '[data-testid="stSidebar"][data-collapsed="false"]';
    const close = document.querySelector(`${open} [data-testid="stSidebarCollapseButton"] button`);
    if (close instanceof HTMLElement) close.click();
  });
}

/**
 * Does what `on_click` in page.py has written on a button or a link.
 * @param {MouseEvent} event
 * @param {ShowSettings} showSettings
 */
function changeAddress(event, showSettings) {
  const clicked = event.target instanceof Element && event.target.closest("[data-change]");
  if (!(clicked instanceof HTMLElement)) return;
  if (clicked.matches("a") && (event.ctrlKey || event.metaKey || event.shiftKey)) return;
  event.preventDefault();
  const { settings, parameters } = JSON.parse(clicked.dataset.change ?? "");
  for (const [owner, texts] of Object.entries(settings)) {
    writeSettings(owner, texts);
    showSettings(owner, texts);
  }
  writeParameters(parameters);
}

/** @param {ShowSettings} showSettings */
export function startShell(showSettings) {
  anchor = location.hash.slice(1);
  takeOverAddress(() => {
    setText(zipMessage);
    completeLinks();
  });
  for (const type of ["pointerdown", "focusin"]) addEventListener(type, completeLinks, true);
  for (const type of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(type, () => (anchor = ""), { capture: true, passive: true });
  }
  addEventListener("click", closeSidebar, true);
  addEventListener("click", (event) => changeAddress(event, showSettings));
  document.documentElement.classList.add("nv-started");
}

/** @param {HTMLElement} parent */
export function addZipButton(parent) {
  if (parent.querySelector(".nv-shell")) return;
  const fetchZip = async () => {
    const { bytes, headers } = await ask("figures.zip", allSettings());
    setText(zipMessage, decodeURIComponent(headers.get("X-Numviz-Note") ?? ""));
    return new Blob([bytes]);
  };
  const say = (/** @type {string} */ text) => setText(zipMessage, text);
  const zip = downloadButton("↓ All figures as ZIP", fetchZip, "numviz-figures.zip", say);
  parent.append(el("div.shell", {}, zip, zipMessage));
}
