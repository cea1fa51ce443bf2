// Writes the state of the lab into the page.

export const byId = (id) => document.getElementById(id);

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function say(text) {
  byId("status").textContent = text;
}

export function showFigure(name, value) {
  byId(`figure-${name}`).textContent = value === undefined ? "–" : Math.round(value).toLocaleString("en");
}

export function showPython(state, file) {
  const words = { starting: "Starting Python…", ready: "Python is ready", failed: "Python has stopped" };
  byId("python").dataset.state = state;
  byId("python").textContent = words[state];
  if (file) byId("code-name").textContent = file;
}

export function showPrinted(text) {
  const printed = byId("printed");
  printed.hidden = false;
  printed.textContent = (printed.textContent + text).slice(-20_000);
  printed.scrollTop = printed.scrollHeight;
}

export function showProblem({ title, message, places = [], lines = [], line }) {
  byId("problem").hidden = false;
  byId("problem-title").textContent = title;
  byId("problem-message").textContent = message;
  byId("problem-place").textContent = places.join("\ncalled from ");
  byId("problem-lines").replaceChildren(...lines.map(([number, text]) => {
    const row = document.createElement(number === line ? "mark" : "span");
    row.textContent = `${number === line ? "▶" : " "}${String(number).padStart(4)}  ${text}\n`;
    return row;
  }));
  byId("problem").scrollIntoView({ block: "nearest" });
}

function summary({ hidden, curve }) {
  const layers = hidden.length ? `${hidden.join(", ")} units` : "no hidden layer";
  if (!curve.length) return `${layers} · not trained here yet`;
  return `${layers} · ${count(curve.length, "iteration")} · ${count(Math.round(curve.at(-1)[0]), "step")}`;
}

export function showModels(models, current) {
  byId("no-models").hidden = models.length > 0;
  byId("models").replaceChildren(...models.map((model) => {
    const row = byId("model-row").content.cloneNode(true);
    Object.assign(row.querySelector("input"), { value: model.name, checked: model === current });
    row.querySelector("strong").textContent = model.name;
    row.querySelector("span").textContent = summary(model);
    return row;
  }));
}

/** `activity` is "train", "test", "files" or null. The button that began a run stops it. */
export function showControls(activity, hasModel) {
  byId("library").disabled = byId("numbers").disabled = activity === "train" || activity === "test";
  byId("export").disabled = byId("delete").disabled = !hasModel;
  for (const [id, label] of [["train", "Train"], ["test", "Test"]]) {
    byId(id).textContent = activity === id ? "Stop" : label;
    byId(id).disabled = !hasModel || (activity !== null && activity !== id);
  }
  byId("pushes").hidden = activity !== "test";
}
