// The markup of the lessons' text. It never goes in as HTML.

import { html } from "../view/dom.js";

/**
 * A lesson's text, with its **bold** words and _{subscripts}.
 * @param {string} text @returns {(Node | string)[]}
 */
export function styled(text) {
  return text.split(/(\*\*.+?\*\*|_\{.+?\})/).map((piece) => {
    if (piece.startsWith("**")) return html("strong", {}, ...styled(piece.slice(2, -2)));
    return piece.startsWith("_{") ? html("sub", {}, piece.slice(2, -1)) : piece;
  });
}
