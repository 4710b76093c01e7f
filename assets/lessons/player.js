// The page: the bar of lessons, the open lesson's words and controls, and its stage.
// The address names the lesson and its controls: ?lesson=moving-mass&position=6

/* exported startLessons */

/** Where Plotly and the lessons' scripts leave what they bring. @type {any} */
const globals = window;
/** @type {Map<string, Promise<unknown>>} */
const LOADING = new Map();

/** Run a script once: a page opened from a disk may fetch nothing else.
 * One that failed is tried again when next asked for. @param {string} name */
function runScript(name) {
  if (!LOADING.has(name)) {
    const loading = new Promise((onload, fail) => {
      const onerror = () => {
        LOADING.delete(name);
        fail(new Error(`The file ${name} could not be loaded.`));
      };
      document.head.append(html("script", { src: name, onload, onerror }));
    });
    LOADING.set(name, loading);
  }
  return LOADING.get(name);
}

/** @param {string} slug @returns {Promise<Lesson>} */
async function loadLesson(slug) {
  await runScript(`${slug}.js`);
  return globals.lessons[slug];
}

/** @returns {Promise<{react: (box: HTMLElement, figure: object) => void}>} */
async function loadPlotly() {
  await runScript("plotly.min.js");
  return globals.Plotly;
}

/** @typedef {{root: HTMLElement, show: (value: Value) => void}} Widget */

/** @param {Lesson} lesson @param {Values} values */
function slideAt({ controls, slides }, values) {
  let place = 0;
  for (const control of controls) {
    place = place * control.values.length + control.values.indexOf(values[control.name]);
  }
  return slides[place];
}

/** @param {Control} control @param {(value: Value) => void} choose @returns {Widget} */
function sliderWidget({ label, values, titles }, choose) {
  const input = html("input", { type: "range", max: values.length - 1, "aria-label": label });
  const output = html("strong");
  input.oninput = () => choose(values[input.valueAsNumber]);
  return {
    root: html("label", { class: "slider" }, html("span", {}, `${label}: `, output), input),
    show(value) {
      input.valueAsNumber = values.indexOf(value);
      output.textContent = titles[values.indexOf(value)];
      input.setAttribute("aria-valuetext", output.textContent);
    },
  };
}

/** @param {Control} control @param {(value: Value) => void} choose @returns {Widget} */
function buttonsWidget({ name, label, values, titles }, choose) {
  const inputs = values.map((value) =>
    html("input", { type: "radio", name, onchange: () => choose(value) }),
  );
  const options = inputs.map((input, k) => html("label", {}, input, titles[k]));
  return {
    root: html("fieldset", {}, html("legend", {}, label), ...options),
    show: (value) => (inputs[values.indexOf(value)].checked = true),
  };
}

/** @param {Control} control @param {(value: Value) => void} choose */
function widgetOf(control, choose) {
  return (control.slider ? sliderWidget : buttonsWidget)(control, choose);
}

/** @param {Lesson} lesson @returns {Values} */
function defaultsOf(lesson) {
  return Object.fromEntries(lesson.controls.map((control) => [control.name, control.default]));
}

class Player {
  stage = new Stage();
  /** @type {Lesson | null} */ lesson = null;
  /** @type {Slide | null} */ slide = null;
  /** Each lesson keeps its controls while another is open. @type {Record<string, Values>} */
  chosen = {};
  /** And its challenge keeps its edits. @type {Record<string, HTMLElement>} */
  challenges = {};
  /** @type {Record<string, Widget>} */ widgets = {};
  /** @type {AbortController | null} */ playing = null;
  slug = "";

  /**
   * @param {Entry[]} course
   * @param {(slug: string, values: Values) => void} report  is told of every change
   */
  constructor(course, report) {
    this.course = course;
    this.report = report;
    const options = course.map(({ slug, title }) => html("option", { value: slug }, title));
    this.menu = html("select", { "aria-label": "Lesson" }, ...options);
    this.menu.onchange = () => this.open(this.menu.value);
    this.previous = button("←", () => this.step(-1), "Previous");
    this.previous.ariaLabel = "Previous";
    this.next = button("Next →", () => this.step(1));
    this.play = button("Play", () => this.togglePlay());
    this.play.className = "play";
    this.toChallenge = button("Challenge ↓", () => this.goToChallenge());
    this.extra = html("div", { class: "extra" });
    this.actions = html(
      "div",
      { class: "actions" },
      this.play,
      this.toChallenge,
      button("Reset", () => this.reset()),
    );
    this.notice = html("div", { class: "notice" });
    this.introduction = html("p");
    this.question = html("p", { class: "question" });
    this.answer = html("p");
    const reveal = html("summary", {}, "Show the answer");
    this.solution = html("details", { class: "answer" }, reveal, this.answer);
    this.controls = html("div", { class: "controls" });
    this.terms = html("div", { class: "terms" });
    // A phone's first screen has room for the picture and its controls, but not for these too.
    const task = html("details", { class: "task" }, html("summary", {}, "Read the task"));
    task.append(this.introduction, this.question);
    const narrow = matchMedia("(max-width: 760px)");
    task.open = !narrow.matches;
    narrow.onchange = () => (task.open ||= !narrow.matches);
    const panel = html("div", { class: "panel" }, this.controls, this.actions);
    const side = html("div", { class: "side" }, task, panel, this.solution, this.terms);
    this.body = html("main", { hidden: "" }, side, this.stage.root, this.extra);
    this.bar = html("nav", {}, this.previous, this.menu, this.next);
    this.root = html("div", { class: "player" }, this.bar, this.notice, this.body);
  }

  get place() {
    return this.course.findIndex(({ slug }) => slug === this.slug);
  }

  /** @param {number} by */
  step(by) {
    this.open(this.course[this.place + by].slug);
  }

  /** @param {string} slug @param {URLSearchParams} asked  values for its controls */
  async open(slug, asked = new URLSearchParams()) {
    this.stop();
    this.slug = this.menu.value = slug;
    this.lesson = null;
    this.previous.disabled = this.place < 1;
    this.next.disabled = this.place === this.course.length - 1;
    this.body.hidden = true;
    if (this.place < 0) return this.listLessons();
    document.title = `${this.course[this.place].title} · mdidm`;
    this.root.ariaBusy = "true";
    this.notice.replaceChildren(html("p", {}, "Loading the lesson…"));
    try {
      const lesson = await loadLesson(slug);
      if (slug !== this.slug) return;
      this.begin(lesson, asked);
      if (!this.stage.plotly) {
        this.stage.plotly = await loadPlotly();
        this.stage.redraw();
      }
    } catch (error) {
      if (slug === this.slug) this.warn(`${error} Reload the page to try again.`);
    }
    if (slug === this.slug) this.root.ariaBusy = "false";
  }

  /** @param {string} text */
  warn(text) {
    this.notice.replaceChildren(html("p", { role: "alert" }, text));
  }

  listLessons() {
    this.root.ariaBusy = "false";
    this.warn(`There is no lesson “${this.slug.slice(0, 60)}”. Choose one of these:`);
    for (const { slug, title } of this.course) {
      this.notice.append(button(title, () => this.open(slug)));
    }
  }

  /** @param {Lesson} lesson @param {URLSearchParams} asked */
  begin(lesson, asked) {
    this.lesson = lesson;
    this.notice.replaceChildren();
    this.introduction.replaceChildren(...styled(lesson.introduction));
    this.question.replaceChildren(...styled(`**Guess first.** ${lesson.question}`));
    this.solution.open = false;
    const terms = lesson.terms.map(([term, meaning]) =>
      html("p", {}, ...styled(`**${term}**: ${meaning}`)),
    );
    this.terms.replaceChildren(html("h2", {}, "Terms"), ...terms);
    this.terms.hidden = !terms.length;
    this.play.hidden = !lesson.sweep && !lesson.slides[0].steps.length;
    const values = this.chosen[lesson.slug] ?? defaultsOf(lesson);
    this.controls.replaceChildren();
    for (const control of lesson.controls) {
      const { name, label } = control;
      this.widgets[name] = widgetOf(control, (value) => {
        this.stop();
        this.set({ [name]: value });
      });
      this.controls.append(this.widgets[name].root);
      const text = asked.get(name);
      const value = control.values.find((each) => String(each) === text);
      if (value !== undefined) values[name] = value;
      else if (text !== null) this.warn(`“${label}” has no value “${text.slice(0, 60)}”.`);
    }
    this.body.hidden = false;
    this.set(values);
    this.showChallenge(lesson);
  }

  /** @param {Lesson} lesson */
  showChallenge({ slug, challenge }) {
    this.toChallenge.hidden = this.extra.hidden = !challenge;
    if (!challenge) return this.extra.replaceChildren();
    this.challenges[slug] ??= challengeSection(challenge);
    this.extra.replaceChildren(this.challenges[slug]);
  }

  goToChallenge() {
    this.challenges[this.slug].focus({ preventScroll: true });
    this.challenges[this.slug].scrollIntoView();
  }

  /** @param {Values} changed */
  set(changed) {
    if (!this.lesson) return;
    const values = { ...this.chosen[this.slug], ...changed };
    this.chosen[this.slug] = values;
    for (const [name, value] of Object.entries(values)) this.widgets[name].show(value);
    this.slide = slideAt(this.lesson, values);
    this.answer.replaceChildren(...styled(this.slide.answer));
    this.stage.show(this.slide);
    this.report(this.slug, values);
  }

  reset() {
    this.stop();
    this.solution.open = false;
    if (this.lesson) this.set(defaultsOf(this.lesson));
  }

  async togglePlay() {
    if (this.playing || !this.lesson) return this.stop();
    const playing = (this.playing = new AbortController());
    this.play.textContent = "Stop";
    await playLesson(this, this.lesson, playing.signal);
    if (!playing.signal.aborted) this.stop();
  }

  stop() {
    if (!this.playing) return;
    this.playing.abort();
    this.playing = null;
    this.play.textContent = "Play";
    this.stage.say(this.slide?.finding ?? "");
    this.stage.light("");
  }
}

const STEP_MS = 2400;
const VALUE_MS = 1400;
/** The mass arrives before a step ends, so that one sees where. */
const TRAVEL = 0.7;
const REDUCED_MOTION = matchMedia("(prefers-reduced-motion: reduce)");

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
async function playSlide({ stage, slide }, stop) {
  if (!slide?.steps.length) return during(VALUE_MS, stop);
  for (const [part, text] of slide.steps) {
    if (stop.aborted) return;
    stage.say(text);
    let drawn = -1;
    await during(STEP_MS, stop, (passed) => {
      const progress = REDUCED_MOTION.matches ? 1 : Math.min(1, passed / TRAVEL);
      if (progress !== drawn) stage.light(part, progress);
      drawn = progress;
    });
  }
}

/** @param {Player} player @param {Lesson} lesson @param {AbortSignal} stop */
async function playLesson(player, lesson, stop) {
  const sweep = lesson.controls.find((control) => control.name === lesson.sweep);
  if (!sweep) return playSlide(player, stop);
  for (const value of sweep.values) {
    if (stop.aborted) return;
    player.set({ [sweep.name]: value });
    await playSlide(player, stop);
  }
}

/** @param {string} slug @param {Values} values @param {string} first  the lesson of a bare address */
function writeAddress(slug, values, first) {
  const query = new URLSearchParams({ lesson: slug });
  for (const [name, value] of Object.entries(values)) query.set(name, String(value));
  // Back goes to the last lesson, not through every position of a slider.
  const before = new URLSearchParams(location.search).get("lesson") ?? first;
  if (before === slug) history.replaceState(null, "", `?${query}`);
  else history.pushState(null, "", `?${query}`);
}

/** Fill the page. @param {Entry[]} course */
function startLessons(course) {
  // The app's Lessons page shows this site in a frame, and listens there: see embed.js.
  const app = frameElement?.hasAttribute("data-app") ? frameElement : null;
  /** @param {string} event @param {string} lesson @param {Values} values */
  const tellApp = (event, lesson, values) =>
    app?.dispatchEvent(new CustomEvent(event, { detail: { lesson, values } }));
  const player = new Player(course, (slug, values) =>
    app ? tellApp("place", slug, values) : writeAddress(slug, values, course[0].slug),
  );
  const followAddress = () => {
    const query = new URLSearchParams(location.search);
    player.open(query.get("lesson") || course[0].slug, query);
  };
  if (app) {
    document.body.classList.add("in-app");
    const compare = () => tellApp("compare", player.slug, player.chosen[player.slug]);
    player.actions.append(button("Open in Compare", compare));
    addEventListener("theme", () => player.stage.redraw());
  }
  matchMedia("(prefers-color-scheme: dark)").onchange = () => player.stage.redraw();
  addEventListener("popstate", followAddress);
  document.body.append(player.root);
  followAddress();
}
