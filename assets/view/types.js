// What the Python side sends (mdidm/_ui/view), and what it is told. This module holds no code.

/**
 * One graph. Nodes are indices into its arrays; `ids` name them across edits.
 * @typedef {object} Panel
 * @property {string} side  "A" or "B", or empty for a graph on its own
 * @property {string} title
 * @property {string} size
 * @property {string} stamp  changes when the ids come to mean other nodes
 * @property {number[]} ids
 * @property {string[]} names
 * @property {string[]} features  a line for each node, if the graph is small
 * @property {number[]} x  from -1.5 to 1.5, or a little beyond
 * @property {number[]} y  from -1 to 1, upwards
 * @property {number[]} reach  the half width and half height that the frame must hold
 * @property {number[]} radii  relative to a node of average mass
 * @property {Colours} colours
 * @property {Record<string, string>} marks  by node: "added", "removed" or "changed"
 * @property {boolean} directed
 * @property {boolean} complete  whether `edges` are all the graph's edges
 * @property {Edge[]} edges
 * @property {Formula | null} formula
 * @property {Field[] | null} fields  null if the graph is too large to edit
 */

/**
 * @typedef {object} Colours
 * @property {string[]} fills
 * @property {string[]} inks
 * @property {[string, string][]} legend  a name and a colour
 * @property {[string, string, string] | null} scale  a title, and the amounts at its two ends
 */

/** @typedef {[from: number, to: number, thickness: number, weight: number, mark: string, dash: string]} Edge */

/**
 * A molecule's skeletal formula. A stroke is its edge, two ends, and whether it is dashed.
 * @typedef {object} Formula
 * @property {string[]} labels
 * @property {string[]} colours
 * @property {[string, number, number][]} numbers  each atom's number, and its place
 * @property {number[] | null} orders  of each edge; null if edits are those of a plain graph
 * @property {[number, number, number, number, number, boolean][]} strokes
 */

/**
 * A feature that can be edited: a label, or else the number in a column.
 * @typedef {object} Field
 * @property {string} name
 * @property {string[] | null} labels
 * @property {(string | number)[]} values  for each node
 */

/**
 * @typedef {object} Tile
 * @property {string} name
 * @property {string} title
 * @property {string} spelled
 * @property {string} value
 * @property {string} exact
 * @property {string} colour
 * @property {string} about
 * @property {string[]} options  those that differ from the defaults
 * @property {string} line
 * @property {{ticks: number[], at: number} | null} strip  places from 0 to 1
 * @property {boolean} choosable
 */

/**
 * One graph's nodes along the heatmaps and the plan. The blank is node -1.
 * @typedef {object} Axis
 * @property {number[]} nodes
 * @property {number[]} bins
 * @property {string[]} binNames
 * @property {number[]} groups
 * @property {string[]} groupNames
 * @property {[top: number, height: number][]} bars
 * @property {number[]} shares  of the distance, by node
 * @property {Colours} shading
 */

/** @typedef {{title: string, about: string, low: number, high: number, values: string}} Layer */
/** @typedef {[i: number, j: number, start: number, end: number, thickness: number, mass: number, paid: number]} Band */

/**
 * The reasons for the chosen distance.
 * @typedef {object} Reasons
 * @property {string} name
 * @property {string} title
 * @property {string} colour
 * @property {number} depth
 * @property {boolean} increment
 * @property {Axis[]} axes
 * @property {Layer[]} layers
 * @property {[i: number, j: number, mass: number][]} moves
 * @property {Band[]} bands
 * @property {string} sentence
 */

/**
 * @typedef {object} Scene
 * @property {Panel[]} panels
 * @property {[string, string][]} relations  a name and its dashes
 * @property {Record<string, string>} inks  the colours of marks and edges
 * @property {string[]} ramp  the colour scale
 * @property {Tile[]} tiles
 * @property {Note[]} notes
 * @property {number[] | null} [marked]  the layer and two nodes of the cell that is taken apart
 * @property {string} reference  what the tiles' strips show
 * @property {Reasons | null} reasons
 * @property {boolean} canUndo
 * @property {boolean} canRedo
 * @property {string} said  what the last edit did
 * @property {number} answered  the number of the last action that the server has dealt with
 */

/** @typedef {{text: string, kind: string}} Note */
/** @typedef {{do: string} & Record<string, unknown>} Action */
/** @typedef {{side: number, nodes: number[]}} Choice  A node, or the two ends of an edge. */
/** @typedef {[number, number]} Point */
/** @typedef {{text: string, paper: string, font: string}} Theme */

export {};
