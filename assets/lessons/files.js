// The site's other files. They are scripts, since a page opened from a disk may fetch nothing else.

import { html } from "../view/dom.js";

/** @import { Lesson } from "./types.js" */

/** Where Plotly and the lessons' scripts leave what they bring. @type {any} */
const globals = window;
/** @type {Map<string, Promise<unknown>>} */
const asked = new Map();

/** Run a script once. One that failed is tried again when next asked for. @param {string} name */
function run(name) {
  if (!asked.has(name)) {
    const loading = new Promise((onload, fail) => {
      const onerror = () => {
        asked.delete(name);
        fail(new Error(`The file ${name} could not be loaded.`));
      };
      document.head.append(html("script", { src: name, onload, onerror }));
    });
    asked.set(name, loading);
  }
  return asked.get(name);
}

/** @param {string} slug @returns {Promise<Lesson>} */
export async function loadLesson(slug) {
  await run(`${slug}.js`);
  return globals.lessons[slug];
}

/** @returns {Promise<{react: (box: HTMLElement, figure: object) => void}>} */
export async function loadPlotly() {
  await run("plotly.min.js");
  return globals.Plotly;
}
