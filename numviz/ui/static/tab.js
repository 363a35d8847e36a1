// @ts-check
// Remembers, for this tab alone, who it is to the server and what it keeps there.

const KEY = "numviz-kept";

/** @typedef {{id: string, names: Record<string, string>}} Tab */

/** @returns {Tab | null} */
function recall() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY) ?? "null");
  } catch {
    return null; // A browser may deny storage to an embedded page.
  }
}

/** @param {Tab} tab */
function remember(tab) {
  if (!Object.keys(tab.names).length) return sessionStorage.removeItem(KEY);
  sessionStorage.setItem(KEY, JSON.stringify(tab));
  document.cookie = "numviz_kept=1; path=/; SameSite=Lax";
}

/**
 * @param {{
 *   data: Tab & {waits: boolean},
 *   setTriggerValue: (name: string, value: Tab) => void,
 * }} host
 */
export default function ({ data: { id, names, waits }, setTriggerValue }) {
  const earlier = recall();
  if (waits || (earlier && earlier.id !== id)) {
    return setTriggerValue("back", earlier ?? { id, names });
  }
  try {
    remember({ id, names });
  } catch {
    // Without storage, things last as long as the session.
  }
}
