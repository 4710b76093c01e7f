// Play: the costs appear layer by layer, and then the mass travels from A's nodes to B's.

/** Milliseconds for each layer, and for the journey of the mass. */
const LAYER_MS = 2200;
const JOURNEY_MS = 4000;
const MOST_DOTS = 150;

class Playback {
  /** @type {Reasons | null} */ playing = null;
  frame = 0;

  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.button = button("▶ Play", () => (this.playing ? this.stop() : this.play()));
  }

  play() {
    const { reasons } = this.view;
    this.stop();
    if (!reasons) return;
    this.playing = reasons;
    this.button.textContent = "■ Stop";
    const begun = performance.now();
    const layers = reasons.depth + 1;
    let shown = -1;
    /** @type {(progress: number) => void} */ let travel = () => {};
    const tick = () => {
      const elapsed = performance.now() - begun;
      const stage = Math.min(layers, Math.floor(elapsed / LAYER_MS));
      if (stage !== shown && stage < layers) this.showLayer(reasons, stage);
      else if (stage !== shown) travel = this.prepareJourney(reasons);
      shown = stage;
      const progress = (elapsed - layers * LAYER_MS) / JOURNEY_MS;
      travel(Math.min(1, progress));
      if (progress > 1.5) this.stop();
      else this.frame = requestAnimationFrame(tick);
    };
    tick();
  }

  stop() {
    if (!this.playing) return;
    cancelAnimationFrame(this.frame);
    this.playing = null;
    this.button.textContent = "▶ Play";
    this.reveal(Infinity);
    this.view.rest();
  }

  /** Show the figures up to this one. @param {number} last */
  reveal(last) {
    const { heatmaps, plan } = this.view;
    [...heatmaps, plan].forEach(({ box }, place) => box.classList.toggle("later", place > last));
  }

  /** @param {Reasons} reasons @param {number} layer */
  showLayer({ moves }, layer) {
    this.reveal(layer);
    this.view.lighting.pair(moves[0][0], moves[0][1], layer);
    this.view.say(
      layer
        ? `Layer ${layer}: two nodes are compared by their neighbours, at the costs ${afterLayers(layer - 1)}.`
        : "First, each node of A is compared with each node of B, by their features alone.",
    );
  }

  /** Put the mass on A's nodes. Return how to move it. @param {Reasons} reasons */
  prepareJourney({ moves, distance, solved }) {
    const { lighting } = this.view;
    this.reveal(Infinity);
    lighting.off();
    const drawn = moves.filter(([i, j]) => i >= 0 && j >= 0).slice(0, MOST_DOTS);
    const heaviest = largest(drawn.map((move) => move[2]));
    const ways = drawn.map(([i, j]) => svg("path", { d: lighting.arc(i, j) }));
    const dots = drawn.map(([, , mass]) =>
      svg("circle", { r: 2 + 4 * Math.sqrt(mass / heaviest), fill: distance.colour }),
    );
    const lines = svg("g", { stroke: distance.colour, opacity: 0.25 }, ...ways);
    lighting.arcs.replaceChildren(lines, ...dots);
    const lengths = ways.map((way) => way.getTotalLength());
    const whole = solved.zero ? 0 : sum(moves.map(costOfMove));
    return (/** @type {number} */ progress) => {
      ways.forEach((way, k) => {
        const { x, y } = way.getPointAtLength(progress * lengths[k]);
        dots[k].setAttribute("transform", `translate(${x} ${y})`);
      });
      const so = `Mass × cost adds up to ${number(progress * whole)}${progress < 1 ? "…" : "."}`;
      this.view.say(`Last, the mass of A's nodes moves to B's in the cheapest way. ${so}`);
    };
  }
}
