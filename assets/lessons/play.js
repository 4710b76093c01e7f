// Play: goes through the values of one control, and at each through the scene's steps.

/** @import { Player } from "./player.js" */
/** @import { Lesson } from "./types.js" */

const STEP_MS = 2400;
const VALUE_MS = 1400;
/** The mass arrives before a step ends, so that one sees where. */
const TRAVEL = 0.7;
const STILL = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * Let some time pass, and report the fraction that has, frame by frame.
 * @param {number} length  in milliseconds @param {AbortSignal} stop
 * @param {(passed: number) => void} report
 */
async function during(length, stop, report = () => {}) {
  const start = performance.now();
  while (!stop.aborted && performance.now() < start + length) {
    report((performance.now() - start) / length);
    await new Promise(requestAnimationFrame);
  }
}

/** @param {Player} player @param {AbortSignal} stop */
async function playScene({ stage, scene }, stop) {
  if (!scene?.steps.length) return during(VALUE_MS, stop);
  for (const { part, text } of scene.steps) {
    if (stop.aborted) return;
    stage.say(text);
    let drawn = -1;
    await during(STEP_MS, stop, (passed) => {
      const progress = STILL.matches ? 1 : Math.min(1, passed / TRAVEL);
      if (progress !== drawn) stage.light(part, progress);
      drawn = progress;
    });
  }
}

/** @param {Player} player @param {Lesson} lesson @param {AbortSignal} stop */
export async function playLesson(player, lesson, stop) {
  const sweep = lesson.controls.find((control) => control.name === lesson.sweep);
  if (!sweep) return playScene(player, stop);
  for (const value of sweep.values) {
    if (stop.aborted) return;
    player.set({ [sweep.name]: value });
    await playScene(player, stop);
  }
}
