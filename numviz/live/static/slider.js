// A slider: a native range over the declared stops, and a box for an exact value.

import { button, el } from "./dom.js";

const HOVER_MS = 70;
const STEP_MS = 50;

export function sliderOf(control, figure, id) {
  const { name, label, stops } = control;
  const range = el("input", { type: "range", id, min: 0, max: stops.length - 1, ariaLabel: label });
  const box = el("input.value", {
    type: "text",
    ariaLabel: `${label}, exact value`,
    maxLength: 100,
  });
  const places = stops.map((stop) => (control.log ? Math.log(stop) : Number(stop)));
  let isHeld = false;
  let place;
  let hovering;
  let playing;

  const release = () => {
    isHeld = false;
    figure.commit({ [name]: stops[range.value] });
  };
  range.onpointerenter = () =>
    (hovering = setTimeout(() => figure.fetchSweep(name, true), HOVER_MS));
  range.onpointerleave = () => clearTimeout(hovering);
  range.onfocus = () => figure.fetchSweep(name);
  range.onpointerdown = ({ pointerType }) => figure.fetchSweep(name, pointerType !== "mouse");
  range.oninput = () => {
    pause();
    isHeld = true;
    figure.preview(name, Number(range.value));
  };
  range.onchange = release;
  // After a typed value the thumb rests on the nearest stop, which an arrow must not skip.
  range.onkeydown = ({ key }) => {
    const way = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[key];
    const isSettled = figure.wanted[name] === figure.values[name];
    if (isSettled && !isHeld && way * (places[range.value] - place) > 0)
      range.value = Number(range.value) - way;
  };
  // A drag that ends where it began fires no change.
  range.onpointerup = range.onpointercancel = () => setTimeout(() => isHeld && release());
  box.onchange = () => figure.commit({ [name]: box.value });
  box.onfocus = () => box.select();

  const play = button("▶ Play", async () => {
    if (playing) return stop();
    if (range.value === range.max) range.value = 0;
    play.textContent = "❚❚ Pause";
    isHeld = true;
    playing = setInterval(() => {
      if (!range.isConnected) return pause();
      if (!figure.hasSweep(name))
        return void figure.fetchSweep(name).then((found) => found === false && stop());
      range.stepUp();
      figure.preview(name, Number(range.value));
      if (range.value === range.max) stop();
    }, STEP_MS);
  });
  function pause() {
    clearInterval(playing);
    playing = null;
    play.textContent = "▶ Play";
  }
  function stop() {
    pause();
    release();
  }
  const stepper = (text, method, ariaLabel) => {
    const step = () => {
      range[method]();
      stop();
    };
    return button(text, step, { ariaLabel });
  };
  const player = el(
    "div.player",
    {},
    play,
    stepper("‹", "stepDown", "Step back"),
    stepper("›", "stepUp", "Step forward"),
  );

  return {
    children: [
      el("div.heading", {}, el("label", { htmlFor: id }, label), box),
      range,
      control.playable && player,
    ],
    interrupt() {
      if (!playing) return;
      pause();
      isHeld = false;
    },
    show(text, force) {
      if (force || document.activeElement !== box) box.value = text;
      range.ariaValueText = text;
      if (isHeld) return;
      place = control.log ? Math.log(text) : Number(text);
      const distances = places.map((stop) => Math.abs(stop - place));
      range.value = distances.indexOf(Math.min(...distances));
    },
  };
}
