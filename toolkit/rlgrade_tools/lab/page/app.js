// Train and Test. The algorithm and the physics are in Python: see session.py.
import { Chart } from "./chart.js";
import * as fields from "./fields.js";
import { Library } from "./library.js";
import { Python } from "./python.js";
import * as source from "./source.js";
import * as stage from "./stage.js";
import * as view from "./view.js";
import { byId, count, say } from "./view.js";

const PATIENCE_MS = 3000;

const chart = new Chart(byId("curve"));
const python = new Python({
  onState: view.showPython,
  onServed: source.showServed,
  onPrint: view.showPrinted,
  onBusy: view.showBusy,
});
const library = new Library(python, { onSelect: showSelected, onChange: showState });

/** The run under way, if any. `kind` is "train" or "test", and `stop` is an AbortController. */
let run = null;
let push = 0;

const stopping = () => run.stop.signal.aborted;

function showState() {
  const model = library.current;
  byId("stage-title").textContent = model?.name ?? "No model";
  chart.show(model?.curve ?? [], run?.planned);
  view.showFigure("iterations", model?.curve.length);
  view.showFigure("mean", model?.curve.at(-1)?.[0]);
  view.showControls(run?.kind, Boolean(model), library.adding > 0);
}

function markSettings() {
  fields.read(fields.trainingRules(library.current?.hidden ?? []), { focus: false });
}

function showSelected() {
  const model = library.current;
  for (const id of Object.keys(fields.trainingRules([]))) {
    byId(id).value = model?.settings[id] ?? byId(id).value;
  }
  markSettings();
  byId("progress").value = 0;
  view.showFigure("speed");
  view.showFigure("test");
  stage.draw([stage.AT_REST]);
  say(model ? "Train this model, or test it." : "Create a model to begin.");
}

function restartPython() {
  python.kill({
    title: "Python had to be restarted",
    message: "It was still busy 3 seconds after Stop. Does a loop never end, or is the batch very large?",
  });
  python.start().catch(view.report);
}

/** Wait for Python, load the student's code, and do `work` with the selected model. */
async function perform(kind, work) {
  run = { kind, stop: new AbortController() };
  const stopped = new Promise((resolve) => (run.stop.signal.onabort = resolve));
  let restart;
  library.locked = true;
  showState();
  await view.attempt(async () => {
    say("Waiting for Python to start…");
    await Promise.race([python.start(), stopped]);
    if (stopping()) return say("Stopped before Python had started.");
    run.stop.signal.onabort = () => {
      say("Stopping…");
      restart = setTimeout(restartPython, PATIENCE_MS);
    };
    say("Reading your code…");
    view.clearPrinted();
    await python.call("load", { chosen: await source.readChosen() });
    await work(await library.stored());
  }, kind === "train" ? "Stopped. Every whole iteration before this is saved." : "");
  clearTimeout(restart);
  run = null;
  library.locked = false;
  view.showBusy(0);
  showState();
}

async function train(model, settings) {
  const drawing = () => byId("draw").checked && !stopping() && !document.hidden;
  let [done, steps, milliseconds] = [0, 0, 0];
  run.planned = model.curve.length + settings.iterations;
  Object.assign(byId("progress"), { max: settings.iterations, value: 0 });
  say(`Training for ${count(settings.iterations, "iteration")}…`);
  try {
    while (done < settings.iterations && !stopping()) {
      const began = performance.now();
      const batch = await python.call("iterate", { file: model.file, settings, draw: drawing() });
      const trained = { ...batch.model, name: model.name };
      await library.save(model, trained);
      model = trained;
      steps += batch.steps;
      milliseconds += performance.now() - began;
      byId("progress").value = ++done;
      view.showFigure("speed", (1000 * steps) / milliseconds);
      if (batch.games.length) await stage.replay(batch.games, drawing);
    }
  } finally {
    stage.draw([stage.AT_REST]);
  }
  say(`${done < settings.iterations ? "Stopped" : "Finished"} after ${count(done, "iteration")}, and saved.`);
}

async function test(model) {
  say("Testing. Push the pole with the ← and → keys.");
  let game = await python.call("begin_test", { file: model.file });
  let due = performance.now();
  let nudge = { direction: 0, until: 0 };
  push = 0;
  while (!game.ending && !stopping()) {
    await stage.nextFrame();
    const now = performance.now();
    // After a pause, as in a hidden tab, go on from there and do not race to catch up.
    due = Math.max(due, now - 5 * stage.STEP_MS);
    for (; due < now && !game.ending && !stopping(); due += stage.STEP_MS) {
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

byId("settings").onsubmit = (event) => {
  event.preventDefault();
  if (run) return run.stop.abort();
  const settings = fields.read(fields.trainingRules(library.current.hidden));
  if (!settings) return;
  // The input that had the focus is about to be disabled.
  byId("train").focus();
  perform("train", (model) => train(model, settings));
};
byId("numbers").onchange = markSettings;

// Each button turns into Stop, which the second half of a double click must not press.
const isRepeat = (click) => click.detail > 1;
byId("train").onclick = (click) => {
  if (isRepeat(click)) click.preventDefault();
};
byId("test").onclick = (click) => {
  if (isRepeat(click)) return;
  if (run) run.stop.abort();
  else perform("test", test);
};

byId("push-left").onclick = () => (push = -1);
byId("push-right").onclick = () => (push = 1);
document.onkeydown = (event) => {
  if (event.key === "Enter" && event.repeat) event.preventDefault();
  if (event.key === "Escape") run?.stop.abort();
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (direction && run?.kind === "test" && !event.altKey && !event.metaKey) {
    event.preventDefault();
    push = direction;
  }
};

python.start().catch(view.report);
library.open().catch(view.report).finally(showState);
