// Pointer, touch and keys on the heatmaps and the matching.

/** @import { Heatmap } from "./heatmap.js" */
/** @import { Point } from "./types.js" */
/** @import { View } from "./view.js" */

/** @type {Record<string, Point>} */
export const ARROWS = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/**
 * What every such figure does with a pointer. A finger cannot hover, so its first tap only lights.
 * @template T
 * @param {View} view @param {import("./figure.js").Figure} figure @param {(point: Point) => T | null} find
 * @param {(found: T) => void} light @param {(found: T) => void} open
 */
function listen(view, figure, find, light, open) {
  const { canvas } = figure;
  const isLive = () => Boolean(view.reasons) && !view.player.playing;
  let tapped = "";
  let finger = false;
  canvas.onpointerdown = (event) => (finger = event.pointerType === "touch");
  canvas.onpointermove = (event) => {
    const found = event.pointerType !== "touch" && isLive() && find(figure.pointOf(event));
    if (found) light(found);
    else if (found === null) view.rest();
  };
  canvas.onpointerleave = (event) => event.pointerType !== "touch" && view.rest();
  canvas.onblur = () => view.rest();
  canvas.onclick = (event) => {
    const found = isLive() && find(figure.pointOf(event));
    if (!found) return;
    light(found);
    if (!finger || tapped === String(found)) open(found);
    tapped = String(found);
  };
}

/** @param {View} view @param {Heatmap} map */
export function listenToHeatmap(view, map) {
  const light = (/** @type {Point} */ cell) =>
    view.lighting.cell(map.layer, ...(map.cursor = cell));
  const open = (/** @type {Point} */ cell) =>
    view.open(
      map.layer,
      cell.map((bin, side) => view.lighting.members(side, bin)[0]),
    );
  listen(view, map, (point) => map.cellAt(point), light, open);
  const step = (/** @type {Point} */ [down, right]) => {
    const [{ rows, columns }, [row, column]] = [map.grid, map.cursor];
    light([(row + down + rows) % rows, (column + right + columns) % columns]);
  };
  map.canvas.onkeyup = (event) => event.key === "Tab" && view.reasons && step([0, 0]);
  map.canvas.onkeydown = (event) => {
    if (!view.reasons) return;
    if (event.key in ARROWS) step(ARROWS[event.key]);
    else if (event.key === "Enter") open(map.cursor);
    else return;
    event.preventDefault();
  };
}

/** @param {View} view */
export function listenToPlan(view) {
  const { plan, lighting } = view;
  const bands = () => view.reasons?.bands ?? [];
  const open = (/** @type {import("./types.js").Band} */ band) =>
    view.open(view.heatmaps.length - 1, lighting.band(band).slice(0, 2));
  listen(
    view,
    plan,
    (point) => plan.bandAt(bands(), point),
    (band) => lighting.band(band),
    open,
  );
  let cursor = 0;
  const step = (/** @type {number} */ by) =>
    lighting.band(bands()[(cursor = (cursor + by + bands().length) % bands().length)]);
  plan.canvas.setAttribute("tabindex", "0");
  plan.canvas.setAttribute("role", "application");
  plan.canvas.onkeyup = (event) => event.key === "Tab" && view.reasons && step(0);
  plan.canvas.onkeydown = (event) => {
    if (!view.reasons) return;
    if (event.key in ARROWS) step(ARROWS[event.key][0] + ARROWS[event.key][1]);
    else if (event.key === "Enter") open(bands()[cursor % bands().length]);
    else return;
    event.preventDefault();
  };
}
