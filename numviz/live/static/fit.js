// @ts-check
// A figure's panels give up height, so that they fit the window with its heading and its controls.

/** @import { LiveFigure } from "./figure.js" */

const READABLE_PIXELS = 220;
const MARGIN_PIXELS = 10;
/** What a heading and its sentence take, over a figure that the reader has scrolled to. */
const HEADING_PIXELS = 160;
/** A figure that starts below this share of the window is not on the page's first screen. */
const FIRST_SCREEN = 0.7;

/**
 * @param {Element | null} element
 * @returns {number} How far it and all that holds it are scrolled.
 */
const scrolled = (element) => (element ? element.scrollTop + scrolled(element.parentElement) : 0);

/**
 * @param {LiveFigure} figure
 * @param {boolean} isOnSlide
 */
function roomFor(figure, isOnSlide) {
  const { chart, element } = figure;
  // Unlike innerHeight, this stays the same when a phone hides its address bar.
  const height = document.documentElement.clientHeight;
  const panels = chart.parts.grid.getBoundingClientRect();
  const { top } = element.getBoundingClientRect();
  const place = top + scrolled(element);
  const start = place < FIRST_SCREEN * height ? place : HEADING_PIXELS;
  const controls = figure.floatingControls()?.offsetHeight ?? 0;
  const room = height - start - (panels.top - top) - controls - MARGIN_PIXELS;
  if (!isOnSlide) return Math.max(room, READABLE_PIXELS);
  // On a slide, what stands under the panels must fit too, unless the frame is very small.
  const parts = [...element.querySelectorAll(".nv-stage, .nv-files")];
  const end = Math.max(...parts.map((part) => part.getBoundingClientRect().bottom));
  return Math.max(room - (end - panels.bottom), Math.min(room, READABLE_PIXELS));
}

/**
 * @param {LiveFigure} figure
 * @returns {boolean} Whether it was drawn anew.
 */
export function fitToWindow(figure, isOnSlide = false) {
  const { chart, controls } = figure;
  // The chart keeps its size while a phone shows all the controls.
  if (!chart.panels.length || controls.more.ariaExpanded === "true") return false;
  const room = Math.floor(roomFor(figure, isOnSlide));
  if (Math.abs(room - chart.room) < 2) return false;
  chart.room = room;
  chart.draw(chart.frame);
  return true;
}
