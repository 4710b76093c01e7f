// The view in a notebook, through anywidget. The state is a trait, and questions are messages.

import { View } from "./view.js";

/** @import { Ask } from "./types.js" */

/** @param {{model: any, el: HTMLElement}} widget */
export function mountInNotebook({ model, el }) {
  /** @type {Map<string, (answer: any) => void>} */ const asked = new Map();
  model.on("msg:custom", (/** @type {{id: string, answer: string}} */ { id, answer }) => {
    asked.get(id)?.(JSON.parse(answer));
    asked.delete(id);
  });

  /** @type {Ask} */
  const ask = async (question) => {
    const id = String(Math.random()); // every view of the widget hears every answer
    const answer = await new Promise((resolve) => {
      asked.set(id, resolve);
      model.send({ id, question: JSON.stringify(question) });
    });
    if (answer.error) throw new Error(answer.error);
    return answer;
  };

  el.style.setProperty("--accent", "initial"); // marimo has a variable of that name
  const scene = JSON.parse(model.get("scene"));
  const view = new View(el, scene, {
    ask,
    onChange(state) {
      model.set("state", JSON.stringify(state));
      model.save_changes();
    },
  });
  const follow = () => {
    const text = model.get("state");
    if (text !== JSON.stringify(view.session.state)) view.update(scene, JSON.parse(text));
  };
  follow();
  model.on("change:state", follow);
  return () => view.destroy();
}
