// Small helpers for lists of numbers.

/** @param {number} length */
export const range = (length) => Array.from({ length }, (_, index) => index);

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {number[] | Float64Array} values */
export function largest(values) {
  let found = -Infinity;
  for (const value of values) found = Math.max(found, value);
  return found;
}

/** @param {number[] | Float64Array} values */
export function smallest(values) {
  let found = Infinity;
  for (const value of values) found = Math.min(found, value);
  return found;
}

/** @param {number[]} values */
export const argmax = (values) => values.indexOf(largest(values));

/** @param {number[]} a @param {number[]} b */
export const dot = (a, b) => a.reduce((total, value, k) => total + value * b[k], 0);

/** @param {number[]} a @param {number[]} b */
export const euclidean = (a, b) =>
  Math.sqrt(a.reduce((total, value, k) => total + (value - b[k]) ** 2, 0));

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
