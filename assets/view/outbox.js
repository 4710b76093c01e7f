// Actions on their way to the server. Each is sent until it is answered, so a quick one is not lost.

/** @import { Action } from "./types.js" */

export class Outbox {
  /** @type {(Action & {number: number})[]} */ waiting = [];
  last = 0;
  /** @type {(name: string, value: unknown) => void} */ post = () => {};

  /** @param {Action} action */
  send(action) {
    this.waiting.push({ ...action, number: ++this.last });
    this.post("actions", this.waiting);
  }

  /** @param {number} answered */
  settle(answered) {
    this.last = Math.max(this.last, answered);
    this.waiting = this.waiting.filter(({ number }) => number > answered);
  }
}
