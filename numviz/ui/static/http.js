// @ts-check
// Asking the app's server. Its routes are found from the page's own address, under any prefix.

import { el } from "../../live/static/dom.js";

/** @import { Texts } from "../../live/static/types.js" */

const PAUSES_MS = [300, 1000];
const PASSING = [502, 503, 504];
const PLOTLY_PAUSE_MS = 3000;
const visitor = Math.random().toString(36).slice(2);

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

/**
 * @param {string} message
 * @param {boolean} mayPass
 */
const failure = (message, mayPass) => Object.assign(new Error(message), { mayPass });

/**
 * @param {string} address
 * @param {AbortSignal} [signal]
 */
async function askOnce(address, signal) {
  let response, bytes;
  try {
    response = await fetch(address, { signal });
    bytes = await response.arrayBuffer();
  } catch {
    throw failure("The server cannot be reached.", !signal?.aborted);
  }
  const { ok, status, headers } = response;
  if (ok) return { bytes, headers };
  const isOurs = headers.get("Content-Type")?.startsWith("text/plain") && bytes.byteLength;
  const message = isOurs ? new TextDecoder().decode(bytes) : `The server answered ${status}.`;
  throw failure(message, PASSING.includes(status));
}

/**
 * Rejects with a message for the reader, after some more tries if the fault may pass.
 * @param {string} route
 * @param {Texts} parameters
 * @param {AbortSignal} [signal]
 */
export async function ask(route, parameters, signal) {
  const address = `numviz/${route}?${new URLSearchParams({ ...parameters, _visitor: visitor })}`;
  for (const pause of PAUSES_MS) {
    try {
      return await askOnce(address, signal);
    } catch (error) {
      if (!(/** @type {{mayPass: boolean}} */ (error).mayPass)) throw error;
      await sleep(pause * (0.5 + Math.random()));
    }
  }
  return askOnce(address, signal);
}

/**
 * @param {string} address
 * @param {() => void} onLate Called when Plotly comes after a failure.
 * @returns {() => Promise<object | null>}
 */
export function plotlyFrom(address, onLate) {
  /** @type {Promise<object | null> | undefined} */
  let loading;
  /** @type {(tries: number) => Promise<object | null>} */
  const load = (tries) =>
    new Promise((resolve) => {
      const onerror = async () => {
        script.remove();
        resolve(null);
        await sleep(tries && Math.min(tries, 20) * PLOTLY_PAUSE_MS);
        loading = load(tries + 1);
        if (await loading) onLate();
      };
      const onload = () => resolve(Reflect.get(window, "Plotly"));
      const src = tries ? `${address}?try=${tries}` : address;
      const script = el("script", { src, onload, onerror });
      document.head.append(script);
    });
  return () => (loading ??= load(0));
}
