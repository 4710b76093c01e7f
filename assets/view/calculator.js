// From the view's state to its graphs and their distances: in the browser, or else by asking Python.

/** Work up to this is always done here. The opening pair takes a sixth of it. */
const LITTLE_WORK = 1e6;
/** Past this, Python is asked without a try. */
const MUCH_WORK = 3e7;
/** The last transport cannot be paused, so larger graphs could freeze the page. */
const MOST_SOLVED_NODES = 300;
/** Milliseconds: between two pauses, until Python takes over, and until the browser gives up. */
const SLICE_MS = 40;
const TRIAL_MS = 120;
const GIVE_UP_MS = 15_000;

const TOO_LARGE = "This pair is too large to recompute in the browser.";
const NO_OPTION = "The browser cannot recompute a distance with these options.";

/** Return what a state's graphs depend on, as text. @param {State} state */
const graphsKey = ({ edits, strength }) => JSON.stringify([withoutMoves(edits), strength]);

/** @param {Solution} solution @returns {Solution} */
function decodeSolution(solution) {
  for (const { costs } of Object.values(solution)) {
    if (!costs) continue;
    costs.layers = costs.layers.map((layer) =>
      typeof layer === "string"
        ? new Float64Array(Uint8Array.from(atob(layer), (byte) => byte.charCodeAt(0)).buffer)
        : layer,
    );
  }
  return solution;
}

class Calculator {
  /** The least work that has turned out to be too slow here. */
  tooSlow = MUCH_WORK;
  hasAskedForStops = false;

  /** @param {Scene} scene @param {Ask | undefined} ask */
  constructor(scene, ask) {
    this.scene = scene;
    this.ask = ask;
    /** Graph B before the edits, by strength. */
    this.stops = new Map([[scene.state.strength, scene.graphs[1]], ...(scene.stops ?? [])]);
  }

  /** Fetch B for every stop of the slider, so that dragging it needs nothing more. */
  async fetchStops() {
    if (!this.scene.slider?.isSmall || this.hasAskedForStops || !this.ask) return;
    this.hasAskedForStops = true;
    const { stops } = await this.ask({ want: "stops", state: this.scene.state });
    for (const [strength, graph] of stops) this.stops.set(strength, graph);
  }

  /** @param {State} state @returns {Promise<Pair>} */
  async pair(state) {
    const { graphs, known, scaling } = this.scene;
    const key = graphsKey(state);
    const starts = graphs.map((graph, side) => (side ? this.stops.get(state.strength) : graph));
    const edits = graphs.map((_, side) =>
      withoutMoves(state.edits).filter((edit) => edit.side === side),
    );
    const isOwnWork = starts.every(
      (start, side) => start && !(start.needsPython && edits[side].length),
    );
    /** @type {{graphs: GraphData[], skipped: [number, string][]}} */ let found;
    if (isOwnWork) {
      const made = starts.map((start, side) => edited(start ?? graphs[side], edits[side]));
      found = { graphs: made, skipped: [] };
    } else if (known && key === graphsKey(this.scene.state)) {
      found = { graphs: known.graphs, skipped: [] };
    } else if (this.ask) {
      found = await this.ask({ want: "graphs", state });
    } else throw new Error("Only Python can make this graph, and this page has none.");
    return {
      ...found,
      key,
      starts: starts.map((start, side) => start ?? found.graphs[side]),
      features: sharedFeatures(found.graphs, scaling),
    };
  }

  /** Return about how many pairs of neighbours all the layers compare. @param {Pair} pair @param {number} depth */
  work({ graphs }, depth) {
    const [mine, theirs] = graphs.map(({ ids, edges }) => ids.length + 2 * edges.length);
    const cells = graphs[0].ids.length * graphs[1].ids.length;
    const each = this.scene.distances.map(({ options }) =>
      options.teleport ? cells ** 2 : mine * theirs,
    );
    return (depth + 0.2) * sum(each);
  }

  /** Return why the browser cannot solve this pair at all, or "". @param {Pair} pair */
  obstacle({ graphs, features }) {
    if (this.scene.distances.some((distance) => distance.needsPython)) return NO_OPTION;
    const isLarge = graphs.some(({ ids, complete }) => ids.length > MOST_SOLVED_NODES || !complete);
    return isLarge || !features ? TOO_LARGE : "";
  }

  /**
   * Solve in slices. Return null once the time is up, or once it is slow and no longer wanted.
   * @param {Pair} pair @param {number} depth @param {number} milliseconds @param {Watcher} watcher
   */
  async solveHere({ graphs, features }, depth, milliseconds, watcher) {
    if (!features) return null;
    const steps = solveAll(graphs, features, this.scene.distances, depth);
    const begun = performance.now();
    // A pause paints the graphs without their numbers, so a quick pair is solved in one go.
    for (let slice = TRIAL_MS; ; slice = SLICE_MS) {
      const end = performance.now() + slice;
      do {
        const step = steps.next();
        if (step.done) return step.value;
      } while (performance.now() < end);
      const elapsed = performance.now() - begun;
      if (elapsed >= milliseconds || (elapsed > 2 * TRIAL_MS && watcher.isOutdated())) return null;
      await pause();
    }
  }

  /** Ask until Python has the answer. Return null if it is no longer wanted, or awaits a click.
   * @param {Ask} ask @param {State} state @param {Watcher} watcher */
  async solveInPython(ask, state, watcher) {
    for (let order = watcher.takeOrder(); ; order = watcher.takeOrder()) {
      const { solution, waiting } = await ask({ want: "distances", state, order });
      if (solution) return decodeSolution(solution);
      if (watcher.isOutdated()) return null;
      watcher.report(waiting);
      if (waiting.needsStart) return null;
    }
  }

  /**
   * Return all the distances from one solver, or null if there is nothing to show yet.
   * @param {Pair} pair @param {State} state @param {Watcher} watcher @returns {Promise<Solution | null>}
   */
  async solution(pair, state, watcher) {
    const { scene, ask } = this;
    const { depth } = state;
    if (scene.mismatch) throw new Error(scene.mismatch);
    if (scene.known?.solution && pair.key === graphsKey(scene.state) && depth === scene.state.depth)
      return decodeSolution(scene.known.solution);
    const work = this.work(pair, depth);
    const obstacle = this.obstacle(pair);
    if (!obstacle && ask && work > LITTLE_WORK && work < this.tooSlow) {
      const solution = await this.solveHere(pair, depth, TRIAL_MS, watcher);
      if (solution) return solution;
      this.tooSlow = work;
    }
    if (ask && (obstacle || work > LITTLE_WORK)) {
      try {
        return await this.solveInPython(ask, state, watcher);
      } catch (error) {
        if (obstacle || !(error instanceof Unreachable)) throw error;
      }
    }
    const solution = obstacle ? null : await this.solveHere(pair, depth, GIVE_UP_MS, watcher);
    if (solution || watcher.isOutdated()) return solution;
    throw new Error(`${obstacle || TOO_LARGE} Use the app or a notebook, where Python does it.`);
  }
}

/** Python did not answer, as opposed to refusing. */
class Unreachable extends Error {}
