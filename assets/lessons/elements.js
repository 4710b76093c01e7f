// Elements from plain values. Text always goes in as text, never as markup.

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Record<string, string | number | EventListener>} attributes
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, String(value));
  }
  made.append(...children);
  return made;
}

/** @param {string} text @param {() => void} onclick @param {Record<string, string>} attributes */
export function button(text, onclick, attributes = {}) {
  return element("button", { type: "button", onclick, ...attributes }, text);
}

/**
 * A lesson's text, with its **bold** words and _{subscripts}.
 * @param {string} text @returns {(Node | string)[]}
 */
export function styled(text) {
  return text.split(/(\*\*.+?\*\*|_\{.+?\})/).map((piece) => {
    if (piece.startsWith("**")) return element("strong", {}, ...styled(piece.slice(2, -2)));
    return piece.startsWith("_{") ? element("sub", {}, piece.slice(2, -1)) : piece;
  });
}
