// A lesson's sliders and rows of buttons, and the scene that their values select.

import { html } from "../view/dom.js";

/** @import { Control, Lesson, Value, Values } from "./types.js" */
/** @typedef {{root: HTMLElement, show: (value: Value) => void}} Widget */

/** @param {Lesson} lesson @param {Values} values */
export function sceneAt({ controls, scenes }, values) {
  let place = 0;
  for (const control of controls) {
    place = place * control.values.length + control.values.indexOf(values[control.name]);
  }
  return scenes[place];
}

/** @param {Control} control @param {(value: Value) => void} choose @returns {Widget} */
function slider({ label, values, titles }, choose) {
  const input = html("input", { type: "range", max: values.length - 1, "aria-label": label });
  const output = html("strong");
  input.oninput = () => choose(values[input.valueAsNumber]);
  return {
    root: html("label", { class: "slider" }, html("span", {}, `${label}: `, output), input),
    show(value) {
      input.valueAsNumber = values.indexOf(value);
      output.textContent = titles[values.indexOf(value)];
      input.setAttribute("aria-valuetext", output.textContent);
    },
  };
}

/** @param {Control} control @param {(value: Value) => void} choose @returns {Widget} */
function buttons({ name, label, values, titles }, choose) {
  const inputs = values.map((value) =>
    html("input", { type: "radio", name, onchange: () => choose(value) }),
  );
  const options = inputs.map((input, k) => html("label", {}, input, titles[k]));
  return {
    root: html("fieldset", {}, html("legend", {}, label), ...options),
    show: (value) => (inputs[values.indexOf(value)].checked = true),
  };
}

/** @param {Control} control @param {(value: Value) => void} choose */
export function widgetOf(control, choose) {
  return (control.slider ? slider : buttons)(control, choose);
}
