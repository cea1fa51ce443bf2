// What the controls do. The algorithm and the physics are in Python: see session.py.
import { Chart } from "./chart.js";
import * as fields from "./fields.js";
import { Problem, Python } from "./python.js";
import * as stage from "./stage.js";
import * as store from "./store.js";
import * as view from "./view.js";
import { byId, count, say } from "./view.js";

const PATIENCE_MS = 3000;
const MAX_FILE_BYTES = 200e6;

const python = new Python({ onState: view.showPython, onPrint: view.showPrinted });
const chart = new Chart(byId("curve"));

let models = [];
let current = null;
let activity = null;
let stopping = null;
let push = 0;
let ownCode = null;

const names = () => models.map((model) => model.name);

function report(error) {
  const unforeseen = { title: "That did not work", message: error.message };
  view.showProblem(error instanceof Problem ? error.details : unforeseen);
}

/** Do one thing at a time, and show what goes wrong with it. */
async function perform(name, work) {
  if (activity) return;
  activity = name;
  byId("problem").hidden = true;
  view.showControls(activity, Boolean(current));
  try {
    await work();
  } catch (error) {
    report(error);
    say(name === "train" ? "Stopped. The model is as it was after its last whole iteration." : "");
  } finally {
    clearTimeout(stopping);
    activity = stopping = null;
    view.showControls(activity, Boolean(current));
  }
}

function stop() {
  stopping ??= setTimeout(() => {
    python.kill({
      title: "Python had to be restarted",
      message: "It was still busy 3 seconds after Stop. Is the batch very large, or does a loop never end?",
    });
    python.start().catch(report);
  }, PATIENCE_MS);
}

function showCurve(planned) {
  chart.show(current?.curve ?? [], planned);
  view.showFigure("iterations", current?.curve.length);
  view.showFigure("mean", current?.curve.at(-1)?.[0]);
}

function markSettings() {
  fields.read(fields.trainingRules(current?.hidden ?? []), { focus: false });
}

function select(name) {
  current = models.find((model) => model.name === name) ?? null;
  sessionStorage.setItem("model", name);
  for (const id of Object.keys(fields.trainingRules([]))) {
    byId(id).value = current?.settings[id] ?? byId(id).value;
  }
  markSettings();
  byId("stage-title").textContent = current?.name ?? "No model";
  byId("progress").value = 0;
  view.showFigure("speed");
  view.showFigure("test");
  view.showControls(activity, Boolean(current));
  showCurve();
  stage.draw([stage.AT_REST]);
  say(current ? "Train this model, or test it." : "Create a model to begin.");
}

function freeName(wanted) {
  let name = wanted;
  for (let copy = 2; names().includes(name); copy++) name = `${wanted} ${copy}`;
  return name;
}

async function reread(wanted) {
  models = await store.all();
  select(names().includes(wanted) ? wanted : names()[0]);
  view.showModels(models, current);
  byId("name").value = freeName("My model");
}

async function addModel(name, model) {
  // Another tab may have taken the name since this one looked.
  models = await store.all();
  const free = freeName(name);
  await store.add({ ...model, name: free });
  await reread(free);
}

async function loadCode() {
  byId("printed").hidden = true;
  byId("printed").textContent = "";
  await python.call("load", ownCode ? { source: ownCode } : {});
}

async function train(settings) {
  const planned = current.curve.length + settings.iterations;
  const drawing = () => byId("draw").checked && !stopping && !document.hidden;
  let [done, steps, milliseconds] = [0, 0, 0];
  Object.assign(byId("progress"), { max: settings.iterations, value: 0 });
  say(`Training for ${count(settings.iterations, "iteration")}…`);
  await loadCode();
  try {
    while (done < settings.iterations && !stopping) {
      const began = performance.now();
      const batch = await python.call("iterate", { file: current.file, settings, draw: drawing() });
      await store.save({ ...batch.model, name: current.name });
      Object.assign(current, batch.model);
      steps += batch.steps;
      milliseconds += performance.now() - began;
      if (batch.games.length) await stage.replay(batch.games, drawing);
      byId("progress").value = ++done;
      view.showFigure("speed", (1000 * steps) / milliseconds);
      view.showModels(models, current);
      showCurve(planned);
    }
  } finally {
    stage.draw([stage.AT_REST]);
    showCurve();
  }
  say(`${done < settings.iterations ? "Stopped" : "Finished"} after ${count(done, "iteration")}, and saved.`);
}

async function test() {
  say("Testing. Push the pole with the ← and → keys.");
  await loadCode();
  let game = await python.call("begin_test", { file: current.file });
  let due = performance.now();
  let nudge = { direction: 0, until: 0 };
  push = 0;
  while (!game.ending && !stopping) {
    await stage.nextFrame();
    const now = performance.now();
    // After a pause, as in a hidden tab, go on from there and do not race to catch up.
    due = Math.max(due, now - 5 * stage.STEP_MS);
    for (; due < now && !game.ending && !stopping; due += stage.STEP_MS) {
      const options = { push };
      if (push) nudge = { direction: push, until: now + 300 };
      push = 0;
      game = await python.call("step_test", options);
    }
    stage.draw([game.pose], now < nudge.until ? nudge.direction : 0);
    view.showFigure("test", game.steps);
  }
  say(`${game.ending || "Stopped, still balancing,"} after ${count(game.steps, "step")}.`);
}

async function importModel(file) {
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is too large to be a model.`);
  const model = await python.call("describe", { file: new Uint8Array(await file.arrayBuffer()) });
  await addModel(file.name.replace(/\.npz$/i, "").slice(0, 40) || "Imported", model);
}

byId("new-model").onsubmit = (event) => {
  event.preventDefault();
  const values = fields.read(fields.newModelRules(names()));
  if (!values) return;
  perform("files", async () => {
    say("Creating the model…");
    await addModel(values.name, await python.call("create", { hidden: values.hidden }));
  }).then(() => byId("train").focus());
};

byId("settings").onsubmit = (event) => {
  event.preventDefault();
  if (activity === "train") return stop();
  const settings = fields.read(fields.trainingRules(current.hidden));
  if (!settings) return;
  // The input that had the focus is about to be disabled.
  byId("train").focus();
  perform("train", () => train(settings));
};
byId("numbers").onchange = markSettings;

byId("test").onclick = () => (activity === "test" ? stop() : perform("test", test));
byId("push-left").onclick = () => (push = -1);
byId("push-right").onclick = () => (push = 1);
document.onkeydown = (event) => {
  if (activity !== "test" && activity !== "train") return;
  if (event.key === "Escape") stop();
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (direction && activity === "test" && !event.altKey && !event.metaKey) {
    event.preventDefault();
    push = direction;
  }
};

byId("models").onchange = (event) => select(event.target.value);

byId("export").onclick = () => {
  const href = URL.createObjectURL(new Blob([current.file]));
  Object.assign(document.createElement("a"), { href, download: `${current.name}.npz` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};

byId("import").onclick = () => byId("model-file").click();
byId("model-file").onchange = ({ target }) => {
  const [file] = target.files;
  target.value = "";
  if (file) perform("files", () => importModel(file));
};

byId("delete").onclick = () => {
  byId("confirm-title").textContent = `Delete “${current.name}”?`;
  byId("confirm").returnValue = "keep";
  byId("confirm").showModal();
};
byId("confirm").onclose = ({ target }) => {
  if (target.returnValue !== "delete") return;
  perform("files", async () => {
    await store.remove(current.name);
    await reread();
    if (!current) byId("name").focus();
  });
};

byId("open-code").onclick = () => byId("code-file").click();
byId("code-file").onchange = async ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  ownCode = new Uint8Array(await file.arrayBuffer());
  // Without this, choosing the same file again after an edit would go unnoticed.
  target.value = "";
  byId("code-source").textContent = `Using a copy of ${file.name} in its place. Choose it again after an edit.`;
};

python.start().catch(report);
perform("files", () => reread(sessionStorage.getItem("model")));
