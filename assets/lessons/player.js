// The page: the bar of lessons, the open lesson's words and controls, and its stage.

import { button, html } from "../view/dom.js";
import { challengeSection } from "./challenge.js";
import { sceneAt, widgetOf } from "./controls.js";
import { loadLesson, loadPlotly } from "./files.js";
import { playLesson } from "./play.js";
import { Stage } from "./stage.js";
import { styled } from "./text.js";

/** @import { Widget } from "./controls.js" */
/** @import { Entry, Lesson, Scene, Values } from "./types.js" */

/** @param {Lesson} lesson @returns {Values} */
function defaultsOf(lesson) {
  return Object.fromEntries(lesson.controls.map((control) => [control.name, control.default]));
}

export class Player {
  stage = new Stage();
  /** @type {Lesson | null} */ lesson = null;
  /** @type {Scene | null} */ scene = null;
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
    this.play.hidden = !lesson.sweep && !lesson.scenes[0].steps.length;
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
    this.scene = sceneAt(this.lesson, values);
    this.answer.replaceChildren(...styled(this.scene.answer));
    this.stage.show(this.scene);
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
    this.stage.say(this.scene?.finding ?? "");
    this.stage.light("");
  }
}
