// @ts-check
// What a figure says of itself: that it is loading, that it failed and why, or a notice.

import { button, el, setText } from "./dom.js";

const COMPUTING = "Computing…";
const SLOW_MS = 10_000;
const FIRST_RETRY_MS = 4000;
const LAST_RETRY_MS = 60_000;

export class Status {
  element = el("div.notice", { role: "status" });
  /** Styles show it while the figure waits. */
  loading = el("div.loading", {}, COMPUTING);
  notice = "";
  pause = FIRST_RETRY_MS;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  timer;

  /** @param {() => void} retry */
  wait(retry) {
    this.loading.textContent = COMPUTING;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.offer("The chart has not come yet.", retry), SLOW_MS);
  }

  /** A slider that has no sweep is held. */
  hold() {
    clearTimeout(this.timer);
    this.loading.textContent = "The chart follows when you let go.";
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
    setText(this.loading, COMPUTING);
    Object.assign(this, { notice, pause: FIRST_RETRY_MS });
    setText(this.element, notice);
  }

  /**
   * @param {string} text
   * @param {() => void} retry
   */
  offer(text, retry) {
    this.element.replaceChildren(el("span", {}, text), " ", button("Try again", retry));
  }
}
