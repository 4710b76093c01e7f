// A lesson's sliders and rows of buttons, and the scene that their values select.

import { element } from "./elements.js";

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
  const input = element("input", { type: "range", max: values.length - 1, "aria-label": label });
  const output = element("strong");
  input.oninput = () => choose(values[input.valueAsNumber]);
  return {
    root: element("label", { class: "slider" }, element("span", {}, `${label}: `, output), input),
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
    element("input", { type: "radio", name, onchange: () => choose(value) }),
  );
  const options = inputs.map((input, k) => element("label", {}, input, titles[k]));
  return {
    root: element("fieldset", {}, element("legend", {}, label), ...options),
    show: (value) => (inputs[values.indexOf(value)].checked = true),
  };
}

/** @param {Control} control @param {(value: Value) => void} choose */
export function widgetOf(control, choose) {
  return (control.slider ? slider : buttons)(control, choose);
}
