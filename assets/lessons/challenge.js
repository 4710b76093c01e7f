// A lesson's challenge: two graphs to edit, and a verdict after every edit.

/** @typedef {{distances: Record<string, number>, edits: unknown[]}} Result */

/**
 * Return whether the challenge is solved, and what to tell the student.
 * @param {Challenge} challenge @param {Result} result @returns {[boolean, string]}
 */
function verdictOn({ goals, edits: allowed, moral }, { distances, edits }) {
  const unmet = goals.filter(({ name, zero }) => !(zero ? distances[name] === 0 : distances[name]));
  const made = count(edits.length, "edit");
  if (!edits.length) return [false, "No edit yet."];
  if (unmet.length) {
    const misses = unmet.map(({ title, zero }) => `${title} is ${zero ? "above 0" : "0"}`);
    return [false, `**Not yet.** After ${made}, ${misses.join(" and ")}.`];
  }
  if (edits.length > allowed)
    return [false, `**Almost.** That works, but takes ${made}. It can be done in ${allowed}.`];
  return [true, `**Solved.** ${moral}`];
}

/** @param {Challenge} challenge */
function challengeSection(challenge) {
  const verdict = html("p", { class: "verdict", role: "status" });
  const holder = html("div");
  // The view has a style sheet of its own, which the lessons' must not reach into.
  const shadow = holder.attachShadow({ mode: "open" });
  const view = new View(shadow, challenge.scene, {
    isCompact: true,
    onResult(result) {
      const [isSolved, text] = verdictOn(challenge, /** @type {Result} */ (result));
      verdict.classList.toggle("solved", isSolved);
      verdict.replaceChildren(...styled(text));
    },
  });
  shadow.prepend(
    html("link", { rel: "stylesheet", href: "view.css", onload: () => view.redraw() }),
  );
  const hint = html("details", {}, html("summary", {}, "Show a solution"), challenge.solution);
  const words = html(
    "div",
    { class: "brief" },
    html("h2", {}, "Challenge"),
    html("p", { class: "question" }, ...styled(challenge.task)),
    verdict,
    html(
      "div",
      { class: "actions" },
      button("Start again", () => view.set({ edits: [], path: [] })),
    ),
    hint,
  );
  return html("section", { class: "challenge", tabindex: -1 }, words, holder);
}
