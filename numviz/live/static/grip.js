// @ts-check
// A drag on a panel, by mouse or by finger. A finger that scrolls the page is no drag.

const SLACK_PIXELS = 5;

/**
 * @param {HTMLElement} element
 * @param {object} handlers
 * @param {() => boolean} handlers.isActive Whether the element takes drags at present.
 * @param {(event: PointerEvent, right: number, down: number) => void} handlers.onMove Gets the
 *   pixels since its last call.
 * @param {(event: PointerEvent) => void} handlers.onRelease
 */
export function grip(element, { isActive, onMove, onRelease }) {
  /** @type {PointerEvent | null} */
  let last = null;
  let hasBegun = false;

  /** @param {PointerEvent} event */
  const move = (event) => {
    if (event.pointerId !== last?.pointerId) return;
    const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
    const mayScroll = getComputedStyle(element).touchAction !== "none";
    if (!hasBegun && event.pointerType === "touch" && mayScroll && Math.abs(right) < SLACK_PIXELS)
      return;
    [last, hasBegun] = [event, true];
    onMove(event, right, down);
  };
  element.onpointerdown = (event) => {
    const isOnButton = event.target instanceof HTMLButtonElement;
    if (event.button || isOnButton || !isActive()) return;
    [last, hasBegun] = [event, false];
    element.setPointerCapture(event.pointerId);
    move(event);
  };
  element.onpointermove = move;
  element.onpointerup = element.onpointercancel = (event) => {
    if (event.pointerId !== last?.pointerId) return;
    if (hasBegun || event.type === "pointerup") onRelease(last);
    last = null;
  };
}
