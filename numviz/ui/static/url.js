// The address bar holds every figure's settings, as `figure.setting=text`.
// Streamlit drops the query on a page change and writes back old copies of it, so this module keeps
// those parameters itself and puts them into every address that Streamlit sets.

const VERSION = ["v", "1"];
const HOST_MESSAGE = "SET_QUERY_PARAM";
const FORMULA = "formula";
const isSetting = ([name]) => name.includes(".");
const ownerOf = (name) => name.split(".")[0];
const settingsIn = (address) => [...new URL(address).searchParams].filter(isSetting);
const kept = new Map();
const opened = new Map();
const listeners = [];
/** The figures that have met the formula, if one was typed since the page loaded. */
let followers = null;
/** For each figure, the constants of its formula that were changed elsewhere. */
const unheard = new Map();

/** A link replaces the settings of the figures that it names. */
function adopt(entries, into) {
  entries.forEach(([name]) => forget(ownerOf(name), into));
  entries.forEach(([name, text]) => into.set(name, text));
  return into;
}

function forget(owner, from) {
  for (const name of from.keys()) if (ownerOf(name) === owner) from.delete(name);
}

function withSettings(url, settings) {
  const others = [...url.searchParams].filter((e) => !isSetting(e) && e[0] !== VERSION[0]);
  const query = new URLSearchParams([
    ...others,
    ...[...settings].sort(),
    ...(settings.size ? [VERSION] : []),
  ]);
  url.search = String(query).replaceAll("%2C", ",");
  return url;
}

function completed(address) {
  const url = new URL(address ?? location.href, location.href);
  if (url.pathname !== location.pathname)
    [kept, opened].forEach((to) => adopt(settingsIn(url), to));
  else url.hash ||= location.hash;
  return withSettings(url, kept);
}

/** A link that carries all the settings, for a new tab. Its own come first. */
export function carrying(address, replaced = "") {
  const url = new URL(address, location.href);
  const settings = new Map(kept);
  forget(replaced, settings);
  return String(withSettings(url, adopt(settingsIn(url), settings)));
}

function refresh() {
  try {
    if (String(completed()) !== location.href) history.replaceState(history.state, "");
  } catch {
    setTimeout(refresh, 1000); // Safari limits how often a page may do this.
  }
}

/** Streamlit's own message to a host such as Spaces, sent as it does: to the parent, with an echo. */
function tellHost() {
  if (window === parent) return;
  const message = { stCommVersion: 1, type: HOST_MESSAGE, queryParams: location.search };
  postMessage({ ...message, isGuestToHostEcho: true }, "/");
  parent.postMessage(message, "*");
}

/** Streamlit tells the host its old copy of the query, which the echo gives away. */
function correctHost({ source, data }) {
  if (source === window && data?.type === HOST_MESSAGE && data.queryParams !== location.search)
    tellHost();
}

export function takeOverAddress(onChange) {
  // The visitor may have left the first page before this script came.
  const first = performance.getEntriesByType("navigation")[0]?.name;
  for (const address of [first, location.href].filter((text) => text?.startsWith("http")))
    [kept, opened].forEach((to) => adopt(settingsIn(address), to));
  for (const method of ["pushState", "replaceState"]) {
    const original = history[method].bind(history);
    history[method] = (state, unused, address) => {
      original(state, unused, completed(address));
      tellHost();
      dispatchEvent(new Event("numviz-address"));
    };
  }
  addEventListener("popstate", refresh);
  addEventListener("message", correctHost);
  listeners.push(onChange);
  refresh();
  tellHost();
}

/** Set parameters that Streamlit reads. It follows its history without a reload. */
export function writeParameters(parameters) {
  if (!Object.keys(parameters).length) return;
  const url = new URL(location.href);
  for (const [name, text] of Object.entries(parameters)) url.searchParams.set(name, text);
  history.pushState({}, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

function readSettings(owner, from = kept) {
  const own = [...from].filter(([name]) => ownerOf(name) === owner);
  return Object.fromEntries(own.map(([name, text]) => [name.slice(owner.length + 1), text]));
}

export function writeSettings(owner, changes) {
  const before = String([...kept].sort());
  forget(owner, kept);
  for (const [name, text] of Object.entries(changes)) kept.set(`${owner}.${name}`, text);
  refresh();
  if (String([...kept].sort()) !== before) listeners.forEach((listener) => listener());
}

export const allSettings = () => Object.fromEntries(kept);

/** One formula is one loss, so its constants go to every other figure that has it. */
function spread({ text, constants }, source) {
  const changes = Object.entries(constants).map(([key, value]) => [`${FORMULA}.${key}`, value]);
  unheard.delete(source);
  for (const [name, chosen] of [...kept]) {
    const owner = ownerOf(name);
    if (owner === source || !`,${chosen},`.includes(`,${FORMULA}:${text},`)) continue;
    changes.forEach(([key, value]) => kept.set(`${owner}.${key}`, value));
    unheard.set(owner, Object.fromEntries(changes));
  }
}

/** The last formula is kept as `formula.as-typed=…`, a name that none of its constants can have. */
export function addressStore(owner) {
  return {
    opened: readSettings(owner, opened),
    read: () => readSettings(owner),
    write: (changes) => writeSettings(owner, changes),
    readWords: () => readSettings(`${owner}-words`),
    writeWords: (words) => writeSettings(`${owner}-words`, words),
    formula() {
      const { "as-typed": text, ...constants } = readSettings(FORMULA);
      return text ? { text, constants } : null;
    },
    keepFormula(formula, isTyped) {
      if (!formula) {
        followers = null;
        return writeSettings(FORMULA, {});
      }
      const { text, constants } = formula;
      if (isTyped) followers = new Set([owner]);
      const last = this.formula();
      if (!isTyped && text !== last?.text) return;
      if (Object.entries(constants).some(([key, value]) => value !== last?.constants[key]))
        spread(formula, owner);
      writeSettings(FORMULA, { "as-typed": text, ...constants });
    },
    newConstants() {
      const changes = unheard.get(owner);
      unheard.delete(owner);
      return changes ?? {};
    },
    isFormulaNew: () => Boolean(followers && !followers.has(owner) && followers.add(owner)),
  };
}
