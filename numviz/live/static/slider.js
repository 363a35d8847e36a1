// A slider: a native range over the declared stops, and a box for an exact value.

import { button, el, setText } from "./dom.js";
import { nearestStop, placeOn, typedInto } from "./fields.js";

const HOVER_MS = 70;

export function sliderOf(control, figure, id) {
  const { name, label, stops } = control;
  const range = el("input", { type: "range", id, min: 0, max: stops.length - 1, ariaLabel: label });
  const box = el("input.value", {
    type: "text",
    ariaLabel: `${label}, exact value`,
    maxLength: 100,
  });
  const showValue = typedInto(box, (text) => figure.commit({ [name]: text }));
  let isHeld = false;
  let place;
  let hovering;

  const release = () => {
    isHeld = false;
    figure.release(name, Number(range.value));
  };
  const hover = () => (hovering = setTimeout(() => figure.fetchSweep(name, true), HOVER_MS));
  range.onpointerenter = hover;
  range.onpointerleave = () => clearTimeout(hovering);
  range.onfocus = () => figure.fetchSweep(name);
  range.onpointerdown = ({ pointerType }) => figure.fetchSweep(name, pointerType !== "mouse");
  range.oninput = () => {
    if (!isHeld) figure.bringIntoView();
    isHeld = true;
    figure.player.pause();
    figure.preview(name, Number(range.value));
    if (!control.swept) showValue(stops[range.value]);
  };
  range.onchange = release;
  // After a typed value the thumb rests on the nearest stop, which an arrow must not skip.
  range.onkeydown = ({ key }) => {
    const way = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[key];
    const isSettled = figure.wanted[name] === figure.values[name];
    if (isSettled && !isHeld && way * (placeOn(control, stops[range.value]) - place) > 0)
      range.value = Number(range.value) - way;
  };
  // A drag that ends where it began fires no change.
  range.onpointerup = range.onpointercancel = () => setTimeout(() => isHeld && release());
  box.onfocus = () => box.select();

  const play = button("▶ Play", () => {
    if (figure.player.name === name) return figure.player.stop();
    figure.bringIntoView();
    figure.player.start(name, range.value === range.max ? 0 : Number(range.value));
  });
  const stepper = (text, method, ariaLabel) => {
    const step = () => {
      figure.player.pause();
      range[method]();
      release();
    };
    return button(text, step, { ariaLabel });
  };
  const player = el(
    "div.player",
    { onpointerenter: hover, onpointerleave: range.onpointerleave },
    play,
    stepper("‹", "stepDown", "Step back"),
    stepper("›", "stepUp", "Step forward"),
  );

  return {
    heading: [el("label", { htmlFor: id }, label), box],
    // Outside the grid, a move of the thumb lays out nothing but the slider.
    children: [el("div", {}, range), control.playable && player],
    field: box,
    showPlaying: (playing) => setText(play, playing === name ? "❚❚ Pause" : "▶ Play"),
    show(text, isRefused) {
      if (!isRefused) showValue(text);
      range.ariaValueText = text;
      if (isHeld || Number.isNaN(Number(text))) return;
      place = placeOn(control, text);
      range.value = nearestStop(control, text);
    },
  };
}
