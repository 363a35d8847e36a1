/** Make an element. Children that are strings become text, never markup. */
export function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes.map((word) => `nv-${word}`));
  element.append(...children.filter(Boolean));
  return element;
}

export function button(text, onclick, properties = {}) {
  return el("button.button", { type: "button", onclick, ...properties }, text);
}

/** Put these children in this order, without moving one that is in place: it may have the cursor. */
export function setChildren(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child)
      parent.insertBefore(child, parent.children[index] ?? null);
  });
}

export function setText(element, text = "") {
  if (element.textContent === text) return;
  // A new node would make the browser match every :has() above it again.
  if (text && element.childNodes.length === 1 && element.firstChild instanceof Text)
    element.firstChild.data = text;
  else element.textContent = text;
}
