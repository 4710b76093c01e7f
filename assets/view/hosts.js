// The view in the app, which tells the server of each change through a route so that nothing is
// rerun, and in a notebook, where the state is a trait of an anywidget and questions are messages.

/* exported mountInApp, mountInNotebook */

/**
 * @typedef {object} Delivery  what each run of the page sends
 * @property {Scene} scene
 * @property {string} token  names this tab's view on the server
 * @property {string} subject  changes when the edits come to mean other graphs
 * @property {number} number  of the last state that the server has recorded
 */

/** Milliseconds between two records, as while a slider is dragged, and until the next try. */
const RECORD_GAP_MS = 200;
const RETRY_MS = 3000;
/** A new address makes Streamlit redraw, so the picture gets this many milliseconds' lead. */
const ADDRESS_DELAY_MS = 80;

/**
 * @typedef {object} Shown  what the view on a page last showed, which the tab keeps
 * @property {State} state
 * @property {string} subject  these three are as in a `Delivery`
 * @property {string} token
 * @property {number} number
 * @property {string | null} unsavedAt  the address, while the server has not recorded the state
 */

/** Keep a value for a page, or null. Return the one before.
 * @param {string} path @param {Shown | null} value @returns {Shown | null} */
function swapShown(path, value) {
  try {
    const before = sessionStorage.getItem(`mdidm-shown:${path}`);
    sessionStorage.setItem(`mdidm-shown:${path}`, JSON.stringify(value));
    return JSON.parse(before ?? "null");
  } catch {
    return null; // the browser allows no storage
  }
}

/** Whether the server's state is older than the one shown. @param {Shown} shown @param {Delivery} delivery */
function isBehind(shown, { scene, subject, token, number }) {
  if (shown.subject !== subject) return false;
  if (JSON.stringify(shown.state) === JSON.stringify(scene.state)) return false;
  if (shown.token === token) return shown.number > number; // back from another page of the app
  // A reload asks for the address of the moment, though a newer one may be on its way.
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType("navigation")
  );
  const isReload = load?.type === "reload" && new URL(load.name).pathname === location.pathname;
  return isReload || shown.unsavedAt === location.href;
}

class Connection {
  isRecording = false;
  owesRerun = false;
  path = location.pathname;
  rerun = () => {};

  /** @param {HTMLElement} parent @param {string} address @param {Delivery} delivery */
  constructor(parent, address, delivery) {
    this.address = address;
    this.delivery = delivery;
    this.number = this.recorded = delivery.number;
    this.view = new View(parent, delivery.scene, {
      ask: (question) => this.post(question),
      onChange: () => this.record(),
    });
    const shown = swapShown(this.path, null);
    if (shown && isBehind(shown, delivery)) this.view.set(shown.state);
  }

  /** Have the tab keep what the view shows. */
  remember() {
    const { number, delivery, view } = this;
    const { subject, token } = delivery;
    const unsavedAt = this.recorded < number ? location.href : null;
    swapShown(this.path, { state: view.session.state, subject, token, number, unsavedAt });
  }

  /** @param {object} message */
  async post(message) {
    const { token, subject } = this.delivery;
    const request = { method: "POST", body: JSON.stringify({ ...message, token, subject }) };
    const response = await fetch(this.address, request).catch(() => null);
    // The session has ended, as in a restart. A run of the page starts another, with a new token.
    if (response?.status === 404) this.rerun();
    if (!response?.ok) throw new Unreachable("That needs the server, which does not answer.");
    const answer = await response.json();
    if (answer.error) throw new Error(answer.error);
    return answer;
  }

  /** Have the server keep the newest state, and put it in the address. */
  async record() {
    const { view } = this;
    this.number++;
    this.remember();
    if (this.isRecording) return;
    this.isRecording = true;
    view.root.dataset.saving = "true";
    await pause(ADDRESS_DELAY_MS);
    while (this.recorded < this.number && view.root.isConnected) {
      const { number } = this;
      const { state } = view.session;
      const answer = await this.post({ want: "record", state, number }).catch((error) => {
        if (error instanceof Unreachable) return null;
        view.session.refusal = `The address does not hold this change. ${error.message}`;
        view.redraw();
        return {};
      });
      if (!view.root.isConnected) break;
      if (answer) this.recorded = Math.max(this.recorded, number);
      if (answer?.query) history.replaceState(history.state, "", `?${answer.query}`);
      this.remember();
      // Something else on the page follows the state.
      this.owesRerun ||= Boolean(answer?.rerun);
      if (this.owesRerun && this.recorded === this.number) {
        this.owesRerun = false;
        this.rerun();
      }
      await pause(answer ? RECORD_GAP_MS : RETRY_MS);
    }
    delete view.root.dataset.saving;
    this.isRecording = false;
  }

  /** Take over a run's scene. Its state counts unless the view is ahead of it. @param {Delivery} delivery */
  receive(delivery) {
    const { view, delivery: before } = this;
    const isNewSession = delivery.token !== before.token; // as after a restart of the server
    const isAhead = isNewSession || delivery.number < this.number;
    const keepsState = isAhead && delivery.subject === before.subject;
    this.delivery = delivery;
    view.update(delivery.scene, keepsState ? view.session.state : delivery.scene.state);
    this.remember();
    if (!keepsState || !isNewSession) return;
    this.owesRerun = true; // the rest of the page was drawn from an older address
    this.record();
  }
}

/** @type {WeakMap<HTMLElement, Connection>} */
const connections = new WeakMap();

/**
 * Streamlit calls this again whenever the data or the theme changes.
 * @param {{data: string, parentElement: HTMLElement, setTriggerValue: (name: string, value: unknown) => void}} component
 * @param {string} address  of the route
 */
function mountInApp({ data, parentElement, setTriggerValue }, address) {
  const delivery = JSON.parse(data);
  const known = connections.get(parentElement);
  const connection = known ?? new Connection(parentElement, address, delivery);
  connections.set(parentElement, connection);
  connection.rerun = () => setTriggerValue("changed", Date.now());
  if (known) known.receive(delivery);
  return () => {
    connection.view.destroy();
    connections.delete(parentElement);
  };
}

/** @param {{model: any, el: HTMLElement}} widget */
function mountInNotebook({ model, el }) {
  /** @type {Map<string, (answer: any) => void>} */ const asked = new Map();
  model.on("msg:custom", (/** @type {{id: string, answer: string}} */ { id, answer }) => {
    asked.get(id)?.(JSON.parse(answer));
    asked.delete(id);
  });

  /** @type {Ask} */
  const ask = async (question) => {
    const id = String(Math.random()); // every view of the widget hears every answer
    const answer = await new Promise((resolve) => {
      asked.set(id, resolve);
      model.send({ id, question: JSON.stringify(question) });
    });
    if (answer.error) throw new Error(answer.error);
    return answer;
  };

  el.style.setProperty("--accent", "initial"); // marimo has a variable of that name
  const scene = JSON.parse(model.get("scene"));
  const view = new View(el, scene, {
    ask,
    onChange(state) {
      model.set("state", JSON.stringify(state));
      model.save_changes();
    },
  });
  const follow = () => {
    const text = model.get("state");
    if (text !== JSON.stringify(view.session.state)) view.update(scene, JSON.parse(text));
  };
  follow();
  model.on("change:state", follow);
  return () => view.destroy();
}
