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

/** Resolves when a script or a style sheet has loaded. */
export function load(tag, properties) {
  return new Promise((onload, onerror) => {
    document.head.append(el(tag, { ...properties, onload, onerror }));
  });
}
