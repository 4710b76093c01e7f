// What Python sends (mdidm/_view), and what the view makes of it.
// The scripts of this folder are joined in the order of their names, and share one scope.

/**
 * All that the visitor can change in the view. It is never altered, only replaced.
 * @typedef {object} State
 * @property {Edit[]} edits  of both graphs, oldest first
 * @property {number} depth
 * @property {string} metric  the distance whose reasons are shown
 * @property {number | null} strength  of B's perturbation
 * @property {boolean} increment  whether a heatmap shows only what its layer adds
 * @property {number[][]} path  the cells taken apart, from the top down, as [layer, node, node]
 */

/**
 * An edit names its nodes by id. One whose nodes are missing does nothing.
 * @typedef {{do: "edge", weight: number} | {do: "drop"} | {do: "add", id: number, x?: number, y?: number}
 *   | {do: "label", name: string, label: string} | {do: "number", name: string, value: number}
 *   | {do: "bond", order: number} | {do: "move", x: number, y: number, both: boolean}} Change
 * @typedef {{side: number, nodes: number[]} & Change} Edit
 */

/**
 * @typedef {object} Scene
 * @property {string} stamp  changes with anything here but the state
 * @property {State} state
 * @property {GraphData[]} graphs  one or two, before the edits
 * @property {string[]} titles
 * @property {boolean} related  whether equal ids mean the same node in both graphs
 * @property {Distance[]} distances
 * @property {number} maxDepth
 * @property {string} scaling  "none", "standard" or "range"
 * @property {string} mismatch  why the features cannot be compared, if they cannot
 * @property {string[]} warnings
 * @property {{label: string, values: number[], isFraction: boolean, isSmall: boolean} | null} slider
 * @property {[number, GraphData][]} [stops]  B at each of the slider's values
 * @property {{graphs: GraphData[], solution?: Solution}} [known]  Python's answers for `state`
 * @property {string | null} [hasScale]  set if Python can be asked for typical distances
 * @property {string | null} [hasModel]  set if Python can be asked for predictions
 * @property {{inks: Record<string, string>, ramp: string[], palette: string[]}} colours
 */

/**
 * Nodes are indices into the arrays; `ids` name them across edits and strengths.
 * @typedef {object} GraphData
 * @property {string} name
 * @property {number[]} ids
 * @property {string[]} names
 * @property {number[]} x  from -1.5 to 1.5, or a little beyond
 * @property {number[]} y  from -1 to 1, upwards
 * @property {[from: number, to: number, weight: number, relation: string][]} edges  sorted
 * @property {boolean} directed
 * @property {boolean} complete  whether `edges` are all the graph's edges
 * @property {number} edgeCount  before any edit in the browser
 * @property {boolean} hasEdgeLabels
 * @property {number[] | null} masses  null if all are equal
 * @property {string[] | null} columns
 * @property {number[][] | null} features  null if they are too many to send
 * @property {NodeValues} [nodeValues]  stands in for features that were not sent
 * @property {string[]} fixed  the features that cannot be set
 * @property {boolean} followsDegree
 * @property {string} needsPython  why only Python can edit it, if so
 * @property {{kind: "twins" | "copies", period: number} | null} repeats  ids a period apart are alike
 * @property {Formula | null} formula
 * @property {string} [summary]  what its perturbation did
 */

/** @typedef {{values: number[], title: string, categories: string[]}} NodeValues */

/**
 * A molecule's skeletal formula. A stroke's ends are given along and across its bond.
 * @typedef {object} Formula
 * @property {string[]} labels
 * @property {string[]} colours
 * @property {[string, number, number][]} numbers  each atom's number, and its offset
 * @property {number[] | null} orders  of each edge; null if edits are those of a plain graph
 * @property {[edge: number, number, number, number, number, dashed: boolean][]} strokes
 */

/**
 * @typedef {object} Distance
 * @property {string} name
 * @property {string} title
 * @property {string} spelled
 * @property {string} notices
 * @property {string} fits
 * @property {string} zero  why two different graphs can be at 0
 * @property {string} colour
 * @property {boolean} counts  whether it counts nodes, and so refuses unequal masses
 * @property {{lazy?: number, teleport?: number, degree_floor?: number, isolated?: string,
 *   mass_penalty?: number, weights?: string | number | number[], epsilon?: number,
 *   normalized?: boolean}} options
 * @property {string[]} changed  the options that are not at their defaults, in words
 * @property {boolean} needsPython
 * @property {string} refusal  why its options are at odds, if they are
 */

/**
 * The graphs after the edits.
 * @typedef {object} Pair
 * @property {string} key
 * @property {GraphData[]} graphs
 * @property {GraphData[]} starts
 * @property {Features | null} features
 * @property {[edit: number, reason: string][]} skipped  the edits that Python refused
 */

/** @typedef {{names: string[] | null, tables: number[][][]}} Features */
/** @typedef {[i: number, j: number, mass: number, cost: number]} Move */

/**
 * @typedef {object} Costs
 * @property {number[][]} nodes  of each graph in drawing order; the blank, -1, is last
 * @property {(Float64Array | string)[]} layers  in that order; from Python, in base64
 * @property {Move[]} moves
 */

/**
 * @typedef {object} Solved
 * @property {string} [refusal]  if there is no value
 * @property {number} [value]
 * @property {string} [zero]  why it is 0, if it is
 * @property {string[]} [caveats]
 * @property {Costs} [costs]  Python sends them for the chosen distance
 * @property {(cell: number[]) => Breakdown} [takeApart]  if it was solved in the browser
 * @typedef {Record<string, Solved>} Solution
 */

/**
 * @typedef {{value: number} & ({kind: "own", layer: number} | {kind: "features" | "colours"}
 *   | {kind: "neighbours", weight: number, moves: Move[], relation: string | null})} Part
 * @typedef {{value: number, parts: Part[]}} Breakdown
 */

/**
 * @typedef {(question: {want: string, state: State, order?: string}) => Promise<any>} Ask
 * @typedef {{text: string, done?: number, needsStart?: boolean}} Waiting
 * @typedef {{isOutdated: () => boolean, report: (waiting: Waiting) => void, takeOrder: () => string}} Watcher
 */

/**
 * What surrounds the view.
 * @typedef {object} Host
 * @property {Ask} [ask]  reaches Python, if there is any
 * @property {(state: State) => void} [onChange]
 * @property {(result: object) => void} [onResult]
 * @property {boolean} [isCompact]  leaves out the sentence and the sliders above the graphs
 */

/**
 * One graph as it is drawn.
 * @typedef {object} Panel
 * @property {string} side  "A" or "B", or empty for a graph on its own
 * @property {string} title
 * @property {string} size
 * @property {number[]} ids
 * @property {string[]} names
 * @property {string[]} captions  what is written on the nodes
 * @property {(node: number) => string} describe  a node's features in words
 * @property {number[]} x
 * @property {number[]} y
 * @property {number[]} reach  the half width and half height that the frame must hold
 * @property {number[]} radii  relative to a node of average mass
 * @property {Colours} colours
 * @property {Record<string, string>} marks  by node: "added", "removed" or "changed"
 * @property {Record<string, string>} markNames  for the legend
 * @property {[string, string][]} relations  a name and its dashes
 * @property {{kind: string, groups: number[][]} | null} repeats
 * @property {boolean} directed
 * @property {boolean} complete
 * @property {Edge[]} edges
 * @property {Formula | null} formula
 * @property {Field[] | null} fields  null if the graph cannot be edited
 */

/**
 * @typedef {object} Colours
 * @property {string[]} fills
 * @property {string[] | null} types  of each node, if nodes have types
 * @property {[string, string][]} legend  a name and a colour
 * @property {[string, string, string] | null} scale  a title, and the amounts at its two ends
 */

/** @typedef {[from: number, to: number, thickness: number, weight: number, mark: string, dash: string]} Edge */

/**
 * A feature that can be set: a label, or else a number.
 * @typedef {object} Field
 * @property {string} name
 * @property {string[] | null} labels
 * @property {(string | number)[]} values  for each node
 */

/**
 * One graph's nodes along the heatmaps and the matching. The blank is node -1.
 * @typedef {object} Axis
 * @property {number[]} nodes
 * @property {number[]} bins
 * @property {string[]} binNames
 * @property {number[]} groups
 * @property {string[]} groupNames
 * @property {string[]} groupFills
 * @property {[top: number, height: number][]} bars
 * @property {number[]} contributions  to the distance, by node, as fractions
 */

/** @typedef {{title: string, low: number, high: number, values: Float64Array}} Layer */

/**
 * The moves from one group of A's nodes to one of B's. Places are fractions of the height.
 * @typedef {{groups: number[], moves: Move[], mass: number, cost: number, start: number,
 *   end: number, thickness: number}} Band
 */

/**
 * The reasons for the chosen distance.
 * @typedef {object} Reasons
 * @property {Distance} distance
 * @property {Solved} solved
 * @property {number} depth
 * @property {Axis[]} axes
 * @property {Layer[]} layers
 * @property {Move[]} moves  those that add most to the distance first
 * @property {Band[]} bands
 * @property {string} sentence
 */

/** @typedef {{side: number, nodes: number[]}} Choice  A node, or the two ends of an edge. */
/** @typedef {[number, number]} Point */
/** @typedef {Scene["colours"] & {text: string, paper: string, font: string}} Theme */
