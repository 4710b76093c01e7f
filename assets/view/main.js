// The component's entry. Streamlit calls it again whenever the data or the theme changes.

import { View } from "./view.js";

/** @type {WeakMap<HTMLElement, {view: View, watcher: ResizeObserver}>} */
const mounted = new WeakMap();

/**
 * @param {object} component
 * @param {string} component.data  the scene, as JSON
 * @param {HTMLElement} component.parentElement
 * @param {(name: string, value: unknown) => void} component.setStateValue
 */
export default function ({ data, parentElement, setStateValue }) {
  const scene = JSON.parse(data);
  const { view, watcher } = mounted.get(parentElement) ?? mount(parentElement, scene);
  view.outbox.post = setStateValue;
  view.update(scene);
  return () => watcher.disconnect();
}

/** @param {HTMLElement} parent @param {import("./types.js").Scene} scene */
function mount(parent, scene) {
  const view = new View(scene);
  const resized = () =>
    view.figures.some(
      ({ box, width, height }) =>
        box.isConnected && (box.clientWidth !== width || box.clientHeight !== height),
    );
  const watcher = new ResizeObserver(() => resized() && view.draw());
  parent.append(view.root);
  watcher.observe(view.root);
  mounted.set(parent, { view, watcher });
  return { view, watcher };
}
