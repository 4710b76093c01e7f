// The view's state, its undo history, and the result that follows from them. It touches no page.

const MOST_EDITS = 1000;

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

class Session {
  /** @type {Edit[]} */ undone = [];
  /** @type {WeakSet<Edit>} the edits that Python has yet to accept */ fresh = new WeakSet();
  /** @type {Pair | null} */ pair = null;
  /** @type {{pair: Pair, depth: number, solution: Solution} | null} perhaps of earlier graphs */
  result = null;
  /** @type {Waiting | null} */ waiting = null;
  /** Why the last edit was not made, and why there are no distances. */
  refusal = "";
  failure = "";
  /** @type {"" | "start" | "stop"} for Python's next answer */ order = "";
  /** @type {{pair: Pair, depth: number, metric: string} | null} */ attempt = null;
  isMaking = false;
  isSolving = false;

  /** @param {Scene} scene @param {Host} host @param {() => void} redraw */
  constructor(scene, host, redraw) {
    this.host = host;
    this.redraw = redraw;
    this.scene = scene;
    this.calculator = new Calculator(scene, host.ask);
    this.state = scene.state;
    /** The state that `pair` was made for, and what made it. */
    this.made = { state: scene.state, calculator: this.calculator };
  }

  /** Take over a scene, and a state for it. @param {Scene} scene @param {State} state */
  load(scene, state) {
    if (scene.stamp !== this.scene.stamp) {
      this.calculator = new Calculator(scene, this.host.ask);
      this.undone = [];
      this.refusal = "";
    }
    this.scene = scene;
    this.state = state;
    this.attempt = null;
    this.refresh();
  }

  /** @param {Partial<State>} changes */
  set(changes, refusal = "") {
    this.state = { ...this.state, ...changes };
    this.refusal = refusal;
    this.host.onChange?.(this.state);
    this.refresh();
  }

  /** @param {string} reason */
  refuse(reason) {
    this.refusal = `Nothing was changed. ${reason}`;
    this.redraw();
  }

  /** @param {Edit} edit */
  edit(edit) {
    const edits = [...this.state.edits];
    const last = edits.at(-1);
    const isSameMove = edit.do === "move" && last?.do === "move" && last.side === edit.side;
    if (isSameMove && last.nodes[0] === edit.nodes[0]) edits.pop();
    if (edits.length >= MOST_EDITS) return this.refuse(`The limit is ${MOST_EDITS} edits.`);
    this.fresh.add(edit);
    this.undone = [];
    // A cell names its nodes by their places, which a dropped node shifts.
    this.set({ edits: [...edits, edit], path: edit.do === "drop" ? [] : this.state.path });
  }

  undo() {
    const last = this.state.edits.at(-1);
    if (!last) return;
    this.undone.push(last);
    this.set({ edits: this.state.edits.slice(0, -1) });
  }

  redo() {
    const next = this.undone.pop();
    if (next) this.set({ edits: [...this.state.edits, next] });
  }

  /** @param {"start" | "stop"} order  for work that takes Python long */
  command(order) {
    this.order = order;
    this.attempt = null;
    this.refresh();
  }

  get isPairCurrent() {
    return this.pair?.key === graphsKey(this.state) && this.made.calculator === this.calculator;
  }

  /** The result, if it is of the graphs and the depth on show. */
  get current() {
    const { result } = this;
    return result?.pair === this.pair && result?.depth === this.state.depth ? result : null;
  }

  /** The chosen distance, or else the first that takes the pair. */
  get distance() {
    const { distances } = this.scene;
    const usable = distances.filter(({ name }) => !this.result?.solution[name]?.refusal);
    return usable.find(({ name }) => name === this.state.metric) ?? usable[0] ?? distances[0];
  }

  /** The state as Python has to see it, to answer for the graphs on show. */
  get shownState() {
    const { edits, strength } = this.made.state;
    return { ...this.state, edits, strength, metric: this.distance?.name ?? this.state.metric };
  }

  get isBusy() {
    return this.isMaking || this.isSolving;
  }

  /** Work towards the newest state. States in between are passed over. */
  async refresh() {
    this.redraw();
    if (this.isMaking) return;
    this.isMaking = true;
    while (!this.isPairCurrent && (await this.makePair())) this.solve();
    this.isMaking = false;
    this.solve();
    this.redraw();
  }

  /** Make the graphs of the present state. Return whether to go on. */
  async makePair() {
    const { state, calculator } = this;
    try {
      const pair = await calculator.pair(state);
      if (calculator !== this.calculator) return true;
      const edits = withoutMoves(state.edits);
      const refused = pair.skipped.find(([index]) => this.fresh.has(edits[index]));
      if (refused) {
        const kept = this.state.edits.filter((edit) => edit !== edits[refused[0]]);
        this.set({ edits: kept }, `Nothing was changed. ${refused[1]}`);
        return true;
      }
      for (const edit of edits) this.fresh.delete(edit);
      this.pair = pair;
      this.made = { state, calculator };
      this.redraw();
    } catch (error) {
      if (calculator !== this.calculator) return true;
      if (!this.pair || this.made.calculator !== calculator) {
        this.failure = messageOf(error);
        return false;
      }
      const { edits, strength } = this.made.state;
      this.set({ edits, strength }, `Nothing was changed. ${messageOf(error)}`);
    }
    return true;
  }

  get needsSolving() {
    if (!this.pair || !this.distance || this.made.calculator !== this.calculator) return false;
    const solved = this.current?.solution[this.distance.name];
    return !solved?.costs && !solved?.refusal && !this.isAttemptCurrent;
  }

  get isAttemptCurrent() {
    const { attempt } = this;
    const isSameWork = attempt?.pair === this.pair && attempt?.depth === this.state.depth;
    return isSameWork && attempt?.metric === this.distance.name;
  }

  async solve() {
    if (this.isSolving) return;
    this.isSolving = true;
    while (this.pair && this.needsSolving) {
      const { pair, shownState: state } = this;
      this.attempt = { pair, depth: state.depth, metric: state.metric };
      this.failure = "";
      try {
        const solution = await this.calculator.solution(pair, state, this.watcher);
        if (solution) this.result = { pair, depth: state.depth, solution };
        if (solution) this.waiting = null;
      } catch (error) {
        this.failure = messageOf(error);
        this.result = null;
        this.waiting = null;
      }
      this.redraw();
    }
    this.isSolving = false;
  }

  watcher = {
    isOutdated: () => !this.isAttemptCurrent,
    report: (/** @type {Waiting} */ waiting) => {
      this.waiting = waiting;
      if (waiting.needsStart) this.result = null;
      this.redraw();
    },
    takeOrder: () => {
      const { order } = this;
      this.order = "";
      return order;
    },
  };
}

/** Answers to one kind of question that only Python has, fetched when they are first needed. */
class Lookup {
  /** @type {Map<string, any>} */ answers = new Map();
  isAsking = false;
  /** How many replies have come. What shows an answer is drawn again after each. */
  replies = 0;

  /** @param {Session} session @param {string} want */
  constructor(session, want) {
    this.session = session;
    this.want = want;
  }

  /** Return the answer, or nothing until it has come. @param {unknown[]} inputs  all that it depends on */
  get(inputs, state = this.session.shownState) {
    const key = JSON.stringify([this.session.scene.stamp, inputs]);
    if (!this.answers.has(key) && !this.isAsking) this.fetch(key, state);
    return this.answers.get(key);
  }

  forgetFailures() {
    for (const [key, answer] of this.answers) if (answer.failure) this.answers.delete(key);
  }

  /** @param {string} key @param {State} state */
  async fetch(key, state) {
    const { ask } = this.session.host;
    if (!ask) return;
    this.isAsking = true;
    const answer = await ask({ want: this.want, state }).catch((error) => ({
      failure: messageOf(error),
    }));
    if (!answer.waiting) this.answers.set(key, answer);
    else await pause(500);
    if (this.answers.size > 100) this.answers.delete([...this.answers.keys()][0]);
    this.isAsking = false;
    this.replies++;
    this.session.redraw();
  }
}
