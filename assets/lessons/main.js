// The site's entry. The address names the lesson and its controls: ?lesson=moving-mass&position=6

import { button } from "../view/dom.js";
import { Player } from "./player.js";

/** @import { Entry, Values } from "./types.js" */

/** @type {Entry[]} */
const course = JSON.parse(String(document.getElementById("course")?.textContent));
/** The app's Lessons page shows this site in a frame, and listens there: see embed.js. */
const app = frameElement?.hasAttribute("data-app") ? frameElement : null;

/** @param {string} slug @param {Values} values */
function writeAddress(slug, values) {
  const query = new URLSearchParams({ lesson: slug });
  for (const [name, value] of Object.entries(values)) query.set(name, String(value));
  // Back goes to the last lesson, not through every position of a slider.
  const before = new URLSearchParams(location.search).get("lesson") ?? course[0].slug;
  if (before === slug) history.replaceState(null, "", `?${query}`);
  else history.pushState(null, "", `?${query}`);
}

/** @param {string} event @param {string} slug @param {Values} values */
function tellApp(event, slug, values) {
  app?.dispatchEvent(new CustomEvent(event, { detail: { lesson: slug, values } }));
}

const player = new Player(course, (slug, values) =>
  app ? tellApp("place", slug, values) : writeAddress(slug, values),
);

function followAddress() {
  const query = new URLSearchParams(location.search);
  player.open(query.get("lesson") || course[0].slug, query);
}

if (app) {
  document.body.classList.add("in-app");
  const compare = () => tellApp("compare", player.slug, player.chosen[player.slug]);
  player.actions.append(button("Open in Compare", compare));
  addEventListener("theme", () => player.stage.redraw());
}
matchMedia("(prefers-color-scheme: dark)").onchange = () => player.stage.redraw();
addEventListener("popstate", followAddress);
document.body.append(player.root);
followAddress();
