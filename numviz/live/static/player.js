// @ts-check
// Moving a slider without a hand on it: playback, and a drag in the chart.

import { nearestStop } from "./fields.js";

/** @import { LiveFigure } from "./figure.js" */

const STEP_MS = 50;
const SHORTEST_PLAY_MS = 3000;

export class Player {
  /** The slider that is playing. */
  name = "";
  index = 0;
  /** @type {ReturnType<typeof setInterval> | undefined} */
  timer;

  /** @param {LiveFigure} figure */
  constructor(figure) {
    this.figure = figure;
  }

  /**
   * @param {string} name
   * @param {number} from
   */
  start(name, from) {
    const { figure } = this;
    const last = figure.control(name).stops.length - 1;
    this.pause();
    Object.assign(this, { name, index: from });
    figure.controls.showPlaying(name);
    figure.fetchSweep(name, true);
    figure.preview(name, from);
    const step = async () => {
      if (figure.hasSweep(name)) {
        figure.preview(name, (this.index = Math.min(this.index + 1, last)));
        if (this.index === last) this.stop();
        return;
      }
      const error = await figure.fetchSweep(name);
      if (!error || this.timer !== timer) return;
      this.pause();
      figure.fail(error, () => this.start(name, from));
    };
    const timer = setInterval(step, Math.max(STEP_MS, SHORTEST_PLAY_MS / last));
    this.timer = timer;
  }

  /** Leave the slider where it is, for a change that is about to be sent anyway. */
  pause() {
    clearInterval(this.timer);
    Object.assign(this, { name: "", timer: undefined });
    this.figure.controls.showPlaying("");
  }

  stop() {
    const { name, index } = this;
    this.pause();
    this.figure.release(name, index);
  }
}

/** @typedef {[name: string, value: number][]} Picks */

export class Picker {
  /** @type {Picks | null} */
  latest = null;

  /** @param {LiveFigure} figure */
  constructor(figure) {
    this.figure = figure;
  }

  /**
   * @param {Picks} picks
   * @param {"hover" | "move" | "release"} phase
   * @param {string} plays The slider that waits at its first stop, and plays on release.
   */
  pick(picks, phase = "move", plays = "") {
    if (picks.length > 1) return void (phase === "move" && this.ask(picks));
    const { figure } = this;
    const [[name, value]] = picks;
    const waiting = plays ? { [plays]: figure.control(plays).stops[0] } : {};
    if (phase === "hover")
      return void (figure.player.name || figure.fetchSweep(name, true, waiting));
    const control = figure.control(name);
    const index = nearestStop(control, value);
    figure.player.pause();
    figure.want(waiting);
    if (phase === "move") return figure.preview(name, index);
    if (!plays) return figure.release(name, index);
    figure.want({ [name]: control.stops[index] });
    if (!matchMedia("(prefers-reduced-motion)").matches) return figure.player.start(plays, 0);
    figure.release(plays, figure.control(plays).stops.length - 1);
  }

  /**
   * Two settings have no sweep. While the server answers, only the last place counts.
   * @param {Picks} picks
   */
  async ask(picks) {
    const isBusy = this.latest;
    this.latest = picks;
    if (isBusy) return;
    const texts = picks.map(([name, value]) => {
      const { low, high } = this.figure.control(name);
      return [name, Math.min(high, Math.max(low, value)).toPrecision(3)];
    });
    await this.figure.commit(Object.fromEntries(texts));
    const { latest } = this;
    this.latest = null;
    if (latest && latest !== picks) this.ask(latest);
  }
}
