// @ts-check
// What a figure says of itself: that it is loading, that it failed and why, or a notice.

import { button, el } from "./dom.js";

const SLOW_MS = 10_000;
const FIRST_RETRY_MS = 4000;
const LAST_RETRY_MS = 60_000;

export class Status {
  element = el("div.notice", { role: "status" });
  /** Styles show it while the figure waits. */
  loading = el("div.loading", {}, "Computing…");
  notice = "";
  pause = FIRST_RETRY_MS;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  timer;

  /** @param {() => void} retry */
  wait(retry) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.offer("The chart has not come yet.", retry), SLOW_MS);
  }

  /**
   * @param {Error & {mayPass?: boolean}} error One that may pass is also retried unasked.
   * @param {() => void} retry
   */
  fail(error, retry) {
    clearTimeout(this.timer);
    this.offer(error.message, retry);
    if (!error.mayPass) return;
    // At random, so that a whole class does not come back at once.
    this.timer = setTimeout(retry, this.pause * (0.5 + Math.random()));
    this.pause = Math.min(2 * this.pause, LAST_RETRY_MS);
  }

  /** @param {string} notice It stays until another is given. */
  clear(notice = this.notice) {
    clearTimeout(this.timer);
    Object.assign(this, { notice, pause: FIRST_RETRY_MS });
    if (this.element.textContent !== notice) this.element.textContent = notice;
  }

  /**
   * @param {string} text
   * @param {() => void} retry
   */
  offer(text, retry) {
    this.element.replaceChildren(el("span", {}, text), " ", button("Try again", retry));
  }
}
