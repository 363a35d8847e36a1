// @ts-check
// The address holds a page's settings and the lesson's answers, under the names that the app uses.

/** @import { Store } from "../../live/static/types.js" */

export const ANSWERS = "lesson.answers";
export const parameters = new URLSearchParams(location.search);

/** @param {URLSearchParams} query */
const textOf = (query) => String(query).replaceAll("%2C", ",");

/** Links take the answers along, so that they outlast a visit to another page. */
export function writeAddress(isNewEntry = false) {
  for (const link of document.querySelectorAll("a")) {
    const [page, search] = String(link.getAttribute("href")).split("?");
    const query = new URLSearchParams(search);
    query.delete(ANSWERS);
    parameters.getAll(ANSWERS).forEach((answers) => query.set(ANSWERS, answers));
    link.setAttribute("href", [page, textOf(query)].filter(Boolean).join("?"));
  }
  const address = new URL(location.href);
  address.search = textOf(parameters);
  if (address.href === location.href) return;
  try {
    history[isNewEntry ? "pushState" : "replaceState"](null, "", address);
  } catch {
    setTimeout(writeAddress, 1000); // Safari limits how often a page may do this.
  }
}

/**
 * @param {string} key
 * @returns {Store}
 */
export function storeOf(key) {
  const prefix = `${key}.`;
  const own = () => [...parameters].filter(([name]) => name.startsWith(prefix));
  return {
    opened: {},
    read: () => Object.fromEntries(own().map(([name, text]) => [name.slice(prefix.length), text])),
    write(changes) {
      for (const [name] of own()) parameters.delete(name);
      for (const [name, text] of Object.entries(changes)) parameters.set(prefix + name, text);
      writeAddress();
    },
  };
}
