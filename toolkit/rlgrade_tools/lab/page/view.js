// Writes the state of the lab into the page.

const QUIET_SECONDS = 2;
const PRINTED_CHARACTERS = 20_000;
const PRINTED_LINES = 1000;

export const byId = (id) => document.getElementById(id);

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function say(text) {
  byId("status").textContent = text;
}

export function showFigure(name, value) {
  byId(`figure-${name}`).textContent = value === undefined ? "–" : Math.round(value).toLocaleString("en");
}

export function showPython(state) {
  const words = { starting: "Starting Python…", ready: "Python is ready", failed: "Python has stopped" };
  byId("python").dataset.state = state;
  byId("python").textContent = words[state];
}

/** Show that a call which has taken `seconds` is alive, and the `place` that it has reached. */
export function showBusy(seconds, place) {
  const text = `Running for ${Math.floor(seconds)} s${place ? `, at ${place}` : ""}. If it does not end, press Stop.`;
  byId("busy").textContent = seconds < QUIET_SECONDS ? "" : text;
}

let printed = "";
let printedTimer = null;

function drawPrinted() {
  const box = byId("printed");
  printedTimer = null;
  box.hidden = !printed;
  box.textContent = printed.split("\n").slice(-PRINTED_LINES).join("\n");
  box.scrollTop = box.scrollHeight;
}

export function clearPrinted() {
  printed = "";
  drawPrinted();
}

/** Drawing waits a moment: a loop can print much faster than the page can lay text out. */
export function showPrinted(text) {
  printed = (printed + text).slice(-PRINTED_CHARACTERS);
  printedTimer ??= setTimeout(drawPrinted, 100);
}

function showProblem({ title, message, places = [], lines = [], line, numbered }) {
  byId("problem").hidden = false;
  byId("problem-title").textContent = title;
  byId("problem-message").textContent = message;
  byId("problem-place").textContent = places.join("\ncalled from ");
  byId("problem-lines").replaceChildren(...lines.map(([number, text]) => {
    const row = document.createElement(number === line ? "mark" : "span");
    row.textContent = `${number === line ? "▶" : " "}${numbered ? String(number).padStart(4) : ""}  ${text}\n`;
    return row;
  }));
  byId("problem").scrollIntoView({ block: "nearest" });
}

export function report(error) {
  showProblem(error.details ?? { title: "That did not work", message: error.message });
}

/** Do what the user asked for. If that fails, show why, with `failure` as the status. */
export async function attempt(work, failure = "") {
  byId("problem").hidden = true;
  try {
    await work();
  } catch (error) {
    report(error);
    say(failure);
  }
}

function summary({ hidden, curve }) {
  const layers = hidden.length ? `${hidden.join(", ")} units` : "no hidden layer";
  if (!curve.length) return `${layers} · not trained here yet`;
  return `${layers} · ${count(curve.length, "iteration")} · ${count(Math.round(curve.at(-1)[0]), "step")}`;
}

/** Rows are kept while the names are the same, so that a redraw takes no click or focus away. */
export function showModels(models, current) {
  const list = byId("models");
  const shown = [...list.querySelectorAll("input")].map((input) => input.value);
  if (shown.length !== models.length || models.some((model, index) => model.name !== shown[index])) {
    list.replaceChildren(...models.map(() => byId("model-row").content.cloneNode(true)));
  }
  models.forEach((model, index) => {
    const row = list.children[index];
    Object.assign(row.querySelector("input"), { value: model.name, checked: model === current });
    row.querySelector("strong").textContent = model.name;
    row.querySelector("span").textContent = summary(model);
  });
  byId("no-models").hidden = models.length > 0;
}

export function revealSelectedModel() {
  byId("models").querySelector(".model:has(:checked)")?.scrollIntoView({ block: "nearest" });
}

/** Ask whether to delete `model`, and resolve to the answer. */
export function confirmDelete(model) {
  const dialog = byId("confirm");
  byId("confirm-title").textContent = `Delete “${model.name}”?`;
  byId("confirm-model").textContent = summary(model);
  dialog.returnValue = "keep";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "delete")));
}

/** `running` is "train", "test" or undefined. The button that began a run stops it. */
export function showControls(running, hasModel, adding) {
  byId("library").disabled = byId("numbers").disabled = Boolean(running);
  byId("export").disabled = byId("delete").disabled = !hasModel;
  byId("create").disabled = adding;
  for (const [id, label] of [["train", "Train"], ["test", "Test"]]) {
    byId(id).textContent = running === id ? "Stop" : label;
    byId(id).disabled = running ? running !== id : !hasModel || adding;
  }
  byId("pushes").hidden = running !== "test";
}
