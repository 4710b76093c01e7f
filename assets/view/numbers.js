// The answer in a sentence, the progress of long work, the sliders, and a tile for each distance.

/** Of fewer typical distances than this, a percentage would suggest too much. */
const FEWEST_FOR_RANK = 20;

/** @param {number} value @param {{between: string, distances: number[], median: number}} scale */
function scaleSentence(value, { between, distances, median }) {
  if (!distances.some(Boolean)) return "";
  const closer = distances.filter((other) => other < value * (1 - 1e-9)).length / distances.length;
  const rank =
    distances.length < FEWEST_FOR_RANK ? "" : `, and ${percent(closer)} of such pairs are closer`;
  return `For scale, ${between} are typically ${number(median, median < 1000 ? 3 : 4)} apart${rank}.`;
}

class Answer {
  text = html("div");
  note = html("span");
  bar = html("progress");
  box = html("div", { class: "answer" }, this.text);

  /** @param {Session} session @param {Lookup} scales */
  constructor(session, scales) {
    this.session = session;
    this.scales = scales;
    this.start = button("Start", () => session.command("start"));
    this.stop = button("Stop", () => session.command("stop"));
    this.work = html("div", { class: "work" }, this.note, this.bar, this.start, this.stop);
  }

  draw() {
    const { waiting, failure, result, distance, scene } = this.session;
    this.work.hidden = !waiting;
    this.text.hidden = Boolean(waiting);
    this.note.textContent = waiting?.text ?? "";
    this.bar.value = waiting?.done ?? 0;
    this.start.hidden = !waiting?.needsStart;
    this.stop.hidden = this.bar.hidden = !this.start.hidden;
    if (!this.work.parentNode) this.box.append(this.work);
    const solved = result?.solution[distance.name];
    if (!result || solved?.value === undefined) {
      const why = failure || solved?.refusal;
      this.text.replaceChildren(html("span", { role: why && "alert" }, why || "Measuring…"));
      return;
    }
    const value = solved.zero ? 0 : solved.value;
    const state = { ...this.session.shownState, depth: result.depth };
    const found = scene.hasScale ? this.scales.get([distance.name, result.depth], state) : null;
    this.text.replaceChildren(
      html("b", {}, `A and B are ${number(value)} apart`),
      ` by ${distance.title}, the distance for ${distance.fits}. `,
      html("span", { class: "scale" }, found?.scale ? scaleSentence(value, found.scale) : ""),
    );
  }
}

/** A slider over listed values. It reports while it is dragged. */
class Slider {
  /** @type {number[]} */ values = [];
  drawn = "";
  name = html("span");
  output = html("span", { class: "reading" });
  input = html("input", { type: "range", min: 0 });
  box = html("label", { class: "slider" }, this.name, this.input, this.output);

  /** @param {(value: number) => void} save */
  constructor(save) {
    this.input.oninput = () => save(this.values[this.input.valueAsNumber]);
  }

  /** @param {string} name @param {number[]} values @param {number} value @param {string} reading */
  draw(name, values, value, reading) {
    this.values = values;
    const inputs = JSON.stringify([name, values, value]);
    if (inputs === this.drawn) return;
    this.drawn = inputs;
    this.name.textContent = name;
    this.output.textContent = reading;
    this.input.max = String(values.length - 1);
    this.input.valueAsNumber = values.indexOf(value);
    this.input.setAttribute("aria-label", name);
    this.input.setAttribute("aria-valuetext", reading);
  }
}

class Sliders {
  summary = html("span", { class: "summary" });

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.depth = new Slider((depth) => session.set({ depth }));
    this.strength = new Slider((strength) => session.set({ strength }));
    this.strength.box.append(this.summary);
    this.box = html("div", { class: "sliders" }, this.depth.box, this.strength.box);
  }

  draw() {
    const { scene, state, pair } = this.session;
    const { slider } = scene;
    this.strength.box.hidden = !slider;
    this.depth.draw(
      "Model depth",
      range(scene.maxDepth + 1),
      state.depth,
      count(state.depth, "layer"),
    );
    if (!slider || state.strength === null) return;
    const reading = slider.isFraction ? `${number(100 * state.strength)}%` : number(state.strength);
    this.strength.draw(slider.label, slider.values, state.strength, reading);
    this.summary.textContent = pair?.graphs[1].summary ?? "";
  }
}

const ABOUT_UNITS =
  "Each distance has its own unit, so do not compare the numbers. Click one for its reasons.";

/** @param {Session} session @param {Distance} distance */
function tileOf(session, distance) {
  const { value, zero, refusal } = session.result?.solution[distance.name] ?? {};
  const isScaled = session.scene.scaling !== "none";
  const options = [...distance.changed, ...(isScaled ? ["Scaled features"] : [])];
  const lines = refusal ? [refusal] : [distance.notices, `For ${distance.fits}.`];
  const exact = value === undefined ? null : String(Number(value.toPrecision(12)));
  return html(
    "button",
    {
      type: "button",
      class: "tile",
      style: `--colour:${distance.colour}`,
      "data-name": distance.name,
      "aria-pressed": String(distance === session.distance),
      disabled: Boolean(refusal),
      onclick: () => session.set({ metric: distance.name }),
    },
    html("span", { class: "tile-title" }, distance.title),
    value === undefined
      ? html("span", { class: "no-value" }, "–")
      : html("span", { class: "tile-value", title: exact }, zero ? "0" : number(value)),
    ...lines.map((line) => html("span", { class: "tile-line" }, line)),
    options.length > 0 &&
      html("span", { class: "options" }, ...options.map((text) => html("span", {}, text))),
  );
}

/** @param {Distance[]} distances @param {Solution} solution */
function zeroNotes(distances, solution) {
  /** @type {Map<string, string[]>} */ const titles = new Map();
  for (const { name, title } of distances) {
    const reason = solution[name]?.zero;
    if (reason) titles.set(reason, [...(titles.get(reason) ?? []), title]);
  }
  return [...titles].map(
    ([reason, names]) => `Why ${listed(names)} ${names.length > 1 ? "are" : "is"} 0. ${reason}`,
  );
}

class Tiles {
  row = html("div", { class: "tiles" });
  units = html("div", { class: "quiet" });
  predictions = html("div", { class: "prediction" });
  notes = html("div", { class: "notes" });
  box = html("div", { class: "numbers" }, this.row, this.predictions, this.units, this.notes);
  /** @type {Set<string>} */ closed = new Set();

  /** @param {Session} session @param {Lookup} predicted */
  constructor(session, predicted) {
    this.session = session;
    this.predicted = predicted;
  }

  /** @param {string} text @param {string} kind */
  note(text, kind) {
    const close = button("×", () => {
      this.closed.add(text);
      this.session.redraw();
    });
    close.setAttribute("aria-label", "Close this note");
    return html("div", { class: kind, role: "note" }, html("span", {}, text), close);
  }

  draw() {
    const { session } = this;
    const { scene, pair } = session;
    const solution = session.result?.solution ?? {};
    this.row.replaceChildren(...scene.distances.map((distance) => tileOf(session, distance)));
    const names = scene.distances.map(({ title, spelled }) => `${title}: ${spelled}.`);
    this.units.textContent = [...(names.length > 1 ? [ABOUT_UNITS] : []), ...names].join(" ");
    const found = scene.hasModel && pair && this.predicted.get([pair.key]);
    if (found || !scene.hasModel)
      this.predictions.textContent = found?.text ?? found?.failure ?? "";
    const caveats = new Set(Object.values(solution).flatMap((solved) => solved.caveats ?? []));
    const notes = [
      ...scene.warnings.map((text) => [text, "warning"]),
      ...[...zeroNotes(scene.distances, solution), ...caveats].map((text) => [text, "info"]),
    ];
    const open = notes.filter(([text]) => !this.closed.has(text));
    this.notes.replaceChildren(...open.map(([text, kind]) => this.note(text, kind)));
  }
}
