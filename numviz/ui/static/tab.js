// @ts-check
// What this tab owns, and tells to every session of the server: its address, its id and its notes.
// tab.py mounts this script twice: before the page to listen, and after it to reply.

const KEY = "numviz-tab";
const CONNECTION = "data-test-connection-state";

/** @typedef {{id: string, notes: Record<string, object>}} Tab */
/** @typedef {{id: string, address: string, owners: string[], changes: object}} Reply */

/** @type {Tab} */
let tab = recall() ?? { id: "", notes: {} };
/** @type {Reply | undefined} */
let reply;
/** @type {Tab & {address: string} | undefined} */
let told;
/** @type {(name: string, value: unknown) => void} */
let send;

function recall() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY) ?? "null");
  } catch {
    return null; // A browser may deny storage to an embedded page.
  }
}

function remember() {
  try {
    if (!Object.keys(tab.notes).length) return sessionStorage.removeItem(KEY);
    sessionStorage.setItem(KEY, JSON.stringify(tab));
    document.cookie = "numviz_kept=1; path=/; SameSite=Lax";
  } catch {
    // Without storage, the notes last until a reload.
  }
}

/** This also makes Streamlit rerun the script. */
function tell() {
  told = { ...tab, address: location.search.slice(1) };
  send?.("told", told);
}

/**
 * @param {string[]} owners
 * @param {string} query
 */
function settingsOf(owners, query) {
  const own = [...new URLSearchParams(query)].filter(([name]) =>
    owners.some((owner) => name.startsWith(`${owner}.`)),
  );
  return JSON.stringify(own.sort());
}

function tellIfNews() {
  if (!reply) return;
  const { id, address, owners } = reply;
  const isStranger = id !== tab.id && told?.id !== tab.id;
  const known = settingsOf(owners, told?.address ?? address);
  if (isStranger || known !== settingsOf(owners, location.search)) tell();
}

/** @param {Reply} data */
function hear(data) {
  reply = data;
  tab.id ||= data.id;
  if (data.id === tab.id) {
    const notes = Object.entries({ ...tab.notes, ...data.changes }).filter(([, note]) => note);
    tab = { id: tab.id, notes: Object.fromEntries(notes) };
    remember();
  }
  tellIfNews();
}

// url.js says when it has changed the address.
addEventListener("numviz-address", tellIfNews);
// Streamlit reconnects without running the script, although the session may be a new one.
new MutationObserver(([{ target }]) => {
  if (target instanceof Element && target.getAttribute(CONNECTION) === "CONNECTED") tell();
}).observe(document.body, { subtree: true, attributeFilter: [CONNECTION] });

/** @param {{data: Reply | {waits: true} | null, setStateValue: typeof send}} host */
export default function ({ data, setStateValue }) {
  if (!data) {
    const isOwed = told && !send;
    send = setStateValue;
    if (isOwed) tell();
  } else if ("waits" in data) tell();
  else hear(data);
}
