// What Python computes ahead (mdidm/_lessons).
// A *part* is a name that ties a term of a formula to what lights up with it.

/** @typedef {string | number} Value */
/** @typedef {Record<string, Value>} Values  by the name of the control */
/** @typedef {{slug: string, title: string}} Entry  A lesson in the table of contents. */

/**
 * @typedef {object} Control
 * @property {string} name
 * @property {string} label
 * @property {Value[]} values
 * @property {string[]} titles
 * @property {Value} default
 * @property {boolean} slider
 */

/**
 * A Plotly trace. While Play shows one of its parts, a trace with `to` travels there.
 * @typedef {object} Trace
 * @property {number[]} x
 * @property {number[]} y
 * @property {number} [opacity]
 * @property {{size?: number | number[]}} [marker]
 * @property {{size?: number}} [textfont]
 * @property {{parts: string[], to?: number[]}} [meta]
 */

/** @typedef {{kind: "chart", figure: {data: Trace[], layout: Record<string, any>}, caption: string, width: number, leads: boolean}} Chart */
/** @typedef {{text: string, shade: number, parts: string[], marked: boolean}} TableCell */
/** @typedef {{kind: "table", caption: string, columns: string[], rows: string[], cells: TableCell[][]}} Table */
/** @typedef {{kind: "tile", title: string, value: string, lines: string[], colour: string, part: string}} Tile */
/** @typedef {{text: string, words: string, part: string}} Term */

/**
 * @typedef {object} Slide
 * @property {string} finding
 * @property {(Chart | Table | Tile)[][]} rows
 * @property {(Term | string)[][]} formulas
 * @property {string} answer
 * @property {string} smallPrint
 * @property {[part: string, text: string][]} steps  what Play lights, and says meanwhile
 */

/**
 * @typedef {object} Challenge
 * @property {string} task
 * @property {{name: string, title: string, zero: boolean}[]} goals  distances to bring to 0, or above
 * @property {number} edits  the most that a solution may take
 * @property {string} moral
 * @property {string} solution
 * @property {Scene} scene
 */

/**
 * @typedef {object} Lesson
 * @property {string} slug
 * @property {string} introduction
 * @property {string} question
 * @property {[term: string, meaning: string][]} terms
 * @property {Control[]} controls
 * @property {string} sweep  the control whose values Play goes through, if any
 * @property {Challenge | null} challenge
 * @property {Slide[]} slides  one for each setting; the last control changes fastest
 */
