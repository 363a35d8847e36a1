// @ts-check
// The lesson's page: it shows one step's template, and keeps the answers in the address.

import { ANSWERS, parameters, storeOf, writeAddress } from "./address.js";
import { mount, part, readView, unmount } from "./view.js";

/** @type {(selector: string) => HTMLElement[]} */
const all = (selector) => Array.from(document.querySelectorAll(selector));
const chips = all("#steps a");
const steps = chips.filter((chip) => chip.dataset.right);

/** The chip of the step that the address names, by its id or its fixed number, or else the first. */
function present() {
  const asked = parameters.get("step") ?? "";
  return chips.find(({ dataset }) => [dataset.step, dataset.linked].includes(asked)) ?? chips[0];
}

/**
 * The chosen option, counted from 1, or "0". The address has them as `loss2,slope1`.
 * @param {HTMLElement} chip
 */
function answerOf({ dataset }) {
  const given = parameters.get(ANSWERS)?.split(",") ?? [];
  const options = Array.from({ length: Number(dataset.options) }, (_, index) => `${index + 1}`);
  return options.find((option) => given.includes(dataset.step + option)) ?? "0";
}

/** @param {HTMLElement} chip */
const isAnswered = (chip) => answerOf(chip) !== "0";
/** @param {HTMLElement} chip */
const isRight = (chip) => answerOf(chip) === chip.dataset.right;

/** @param {(chip: HTMLElement) => string} answerTo */
function keepAnswers(answerTo) {
  const answered = steps.filter((chip) => answerTo(chip) !== "0");
  const given = answered.map((chip) => chip.dataset.step + answerTo(chip));
  if (given.length) parameters.set(ANSWERS, given.join(","));
  else parameters.delete(ANSWERS);
  writeAddress();
}

function showScore() {
  const answered = steps.filter(isAnswered);
  const missed = answered.filter((chip) => !isRight(chip)).map((chip) => chip.dataset.number);
  const again = ` Worth another look: step${missed.length > 1 ? "s" : ""} ${missed.join(", ")}.`;
  const score = `You answered ${answered.length - missed.length} of ${answered.length} rightly.`;
  part("score").textContent = score + (missed.length ? again : "");
  part("score").hidden = part("clear").hidden = !answered.length;
}

function showAnswers() {
  const here = present();
  for (const chip of chips) chip.ariaCurrent = chip === here ? "step" : null;
  for (const chip of steps)
    chip.textContent = chip.dataset.number + (isRight(chip) ? " ✓" : isAnswered(chip) ? " ✕" : "");
  if (!steps.includes(here)) return showScore();
  for (const one of all("[data-after]"))
    one.hidden = !one.dataset.after?.split(" ").includes(answerOf(here));
  mount(Number(isAnswered(here)));
}

function showStep() {
  const template = /** @type {HTMLTemplateElement} */ (part(`step-${present().dataset.step}`));
  unmount();
  part("lesson").replaceChildren(template.content.cloneNode(true));
  showAnswers();
  present().scrollIntoView({ block: "nearest", inline: "center" });
}

/** @param {string} option */
function answer(option) {
  const { spec, returnsToQuestion } = readView();
  keepAnswers((chip) => (chip === present() ? option : answerOf(chip)));
  // The verdict is about the question's own setting, so the chart returns to that.
  if (returnsToQuestion && option !== "0") storeOf(spec.key).write({});
  showAnswers();
  all(`[data-after="${option}"]`)[0].focus();
}

/** @param {MouseEvent} event */
function onClick(event) {
  const { id, dataset } = /** @type {HTMLElement} */ (event.target);
  if (dataset.answer) answer(dataset.answer);
  if (id === "clear") {
    keepAnswers(() => "0");
    showAnswers();
  }
  if (!dataset.step || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  parameters.set("step", dataset.step);
  writeAddress(true);
  showStep();
  writeAddress();
  all("h1")[0].focus();
  scrollTo(0, 0);
}

export function startLesson() {
  addEventListener("click", onClick);
  // Going back changes the step alone. The answers that were given since then stay.
  addEventListener("popstate", () => {
    const step = new URLSearchParams(location.search).get("step");
    if (step) parameters.set("step", step);
    else parameters.delete("step");
    showStep();
    writeAddress();
  });
  showStep();
}
