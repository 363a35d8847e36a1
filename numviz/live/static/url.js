// The address bar holds every figure's settings, as `figure.setting=text`.
// Streamlit drops the query on a page change and writes back old copies of it, so this module keeps
// those parameters itself and puts them into every address that Streamlit sets.

const VERSION = ["v", "1"];
const isSetting = ([name]) => name.includes(".");
const ownerOf = (name) => name.split(".")[0];
const kept = new Map([...new URLSearchParams(location.search)].filter(isSetting));

function completed(address) {
  const url = new URL(address ?? location.href, location.href);
  const given = [...url.searchParams];
  if (url.pathname !== location.pathname) adopt(given.filter(isSetting));
  const others = given.filter((entry) => !isSetting(entry) && entry[0] !== VERSION[0]);
  const query = new URLSearchParams([
    ...others,
    ...[...kept].sort(),
    ...(kept.size ? [VERSION] : []),
  ]);
  url.search = String(query).replaceAll("%2C", ",");
  return url;
}

/** A link to another page replaces the settings of the figures that it names. */
function adopt(entries) {
  entries.forEach(([name]) => forget(ownerOf(name)));
  entries.forEach(([name, text]) => kept.set(name, text));
}

function forget(owner) {
  for (const name of kept.keys()) if (ownerOf(name) === owner) kept.delete(name);
}

for (const method of ["pushState", "replaceState"]) {
  const original = history[method].bind(history);
  history[method] = (state, unused, address) => original(state, unused, completed(address));
}

function refresh() {
  try {
    if (String(completed()) !== location.href) history.replaceState(history.state, "");
  } catch {
    setTimeout(refresh, 1000); // Safari limits how often a page may do this.
  }
}
addEventListener("popstate", refresh);

export function readSettings(owner) {
  const own = [...kept].filter(([name]) => ownerOf(name) === owner);
  return Object.fromEntries(own.map(([name, text]) => [name.slice(owner.length + 1), text]));
}

export function writeSettings(owner, values, defaults) {
  forget(owner);
  for (const [name, text] of Object.entries(values)) {
    if (text !== defaults[name]) kept.set(`${owner}.${name}`, text);
  }
  refresh();
}

export const allSettings = () => Object.fromEntries(kept);
