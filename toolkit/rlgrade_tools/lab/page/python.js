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

  /** `onState` gets "starting", "ready" or "failed", and the name of the student's file. */
  constructor({ onState, onPrint }) {
    this.onState = onState;
    this.onPrint = onPrint;
  }

  /** Start Python unless it is running. */
  start() {
    if (this.#worker) return this.#started;
    this.onState("starting");
    this.#worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    this.#worker.onmessage = ({ data }) => this.#receive(data);
    this.#worker.onerror = (event) => this.#fail({
      title: "Python could not start",
      message: event.message ?? "Its files could not be fetched. Is rlgrade lab still running?",
    });
    this.#started = this.#send("start").then((file) => this.onState("ready", file));
    return this.#started;
  }

  async call(method, options = {}) {
    await this.start();
    return this.#send(method, options);
  }

  /** End Python in the middle of a call. Nothing less stops an endless loop. */
  kill(problem) {
    this.#worker?.terminate();
    this.#worker = null;
    for (const { reject } of this.#waiting.values()) reject(new Problem(problem));
    this.#waiting.clear();
  }

  #fail(problem) {
    this.kill(problem);
    this.onState("failed");
  }

  #send(method, options) {
    const id = ++this.#lastId;
    this.#worker.postMessage({ id, method, options });
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  #receive({ id, result, problem, printed, broken }) {
    if (printed) this.onPrint(printed);
    if (broken) return this.#fail(problem);
    const caller = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (problem) caller?.reject(new Problem(problem));
    else caller?.resolve(result);
  }
}
