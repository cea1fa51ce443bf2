// The page's end of the worker: call a method of session.py and await its answer.

/** Trouble to show to the user. `details` may give its place in their code. */
export class Problem extends Error {
  constructor(details) {
    super(details.message);
    this.details = details;
  }
}

export class Python {
  #worker = null;
  #waiting = new Map();
  #lastId = 0;
  #started;
  #listeners;
  /** Where in the student's code the present call was last seen, in the fields of a problem. */
  #place = {};

  /**
   * `onState` gets "starting", "ready" or "failed". `onServed` hears which code the server gave.
   * `onBusy` hears, a few times a second, how many seconds a long call has taken and where it is.
   */
  constructor({ onState, onServed, onPrint, onBusy }) {
    this.#listeners = { onState, onServed, onPrint, onBusy };
  }

  /** Start Python unless it is running. */
  start() {
    if (this.#worker) return this.#started;
    this.#listeners.onState("starting");
    this.#worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    this.#worker.onmessage = ({ data }) => this.#receive(data);
    this.#worker.onerror = (event) => this.#fail({
      title: "Python could not start",
      message: event.message ?? "Its files could not be fetched. Is rlgrade lab still running?",
    });
    this.#started = this.#send("start").then(() => this.#listeners.onState("ready"));
    return this.#started;
  }

  async call(method, options = {}) {
    await this.start();
    return this.#send(method, options);
  }

  /** End Python in the middle of a call, which fails with `problem`. Nothing less ends a loop. */
  kill(problem) {
    if (!this.#worker) return;
    this.#worker.onmessage = null;
    this.#worker.terminate();
    this.#worker = null;
    for (const { reject } of this.#waiting.values()) reject(new Problem({ ...this.#place, ...problem }));
    this.#waiting.clear();
    this.#place = {};
  }

  #fail(problem) {
    this.kill(problem);
    this.#listeners.onState("failed");
  }

  #send(method, options) {
    const id = ++this.#lastId;
    this.#worker.postMessage({ id, method, options });
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject, sent: performance.now() }));
  }

  #receive({ id, result, problem, printed, served, place, broken }) {
    if (printed) this.#listeners.onPrint(printed);
    if (served) this.#listeners.onServed(served);
    if (place) {
      const [{ sent }] = this.#waiting.values();
      this.#place = place;
      this.#listeners.onBusy((performance.now() - sent) / 1000, place.places[0]);
    }
    if (!id) return;
    this.#listeners.onBusy(0);
    if (broken) return this.#fail(problem);
    const { resolve, reject } = this.#waiting.get(id);
    this.#waiting.delete(id);
    this.#place = {};
    if (problem) reject(new Problem(problem));
    else resolve(result);
  }
}
