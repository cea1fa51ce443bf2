// Keys, saving and moving on. The server draws every screen; any element with `data-key` is
// worked by that key.

const TYPING_PAUSE_MS = 700;
const STATUS_PAUSE_MS = 1000;
const FIELDS = "textarea, input:not([type=checkbox])";

// Forms whose contents the server does not have yet.
const unsaved = new Set();
let queue = Promise.resolve();
let moving = false;
let saving = false;
// The screen that is shown. The address changes before that does, when one goes back.
let screen = location.href;
let typingTimer, statusTimer;

const one = (selector) => document.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// One thing at a time, so that each save knows which entry it replaces.
function inTurn(action) {
  queue = queue.then(action).catch((error) => tell(error.message));
  return queue;
}

function tell(message) {
  one("#trouble").textContent = message;
  one("#trouble").hidden = !message;
}

async function ask(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("rlgrade mark does not answer. Start it again, and open its new address.");
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text.replace(/^<!doctype[^]*<p>|<\/p>/gi, ""));
  return [response, new DOMParser().parseFromString(text, "text/html")];
}

async function post(form, submitter) {
  const body = new URLSearchParams(new FormData(form, submitter));
  try {
    const [response, page] = await ask(screen, { method: "POST", body });
    form.elements.replaces.value = response.headers.get("Saved-As");
    form.classList.remove("unsaved");
    tell("");
    return page;
  } catch (error) {
    form.classList.add("unsaved");
    throw new Error(`Not saved: ${error.message}`);
  }
}

async function saveAll() {
  for (const form of unsaved) {
    unsaved.delete(form);
    saving = true;
    try {
      update(await post(form));
    } catch (error) {
      unsaved.add(form);
      throw error;
    } finally {
      saving = false;
    }
  }
}

function save(form) {
  unsaved.add(form);
  inTurn(saveAll);
}

// Redraws the scores and warnings, and leaves what is being typed alone.
function update(page) {
  for (const part of all("[data-live]", page)) document.getElementById(part.id)?.replaceWith(part);
  clearTimeout(statusTimer);
  if (one("#status[data-pending]")) {
    const poll = () => ask("status").then(([, status]) => update(status), (error) => tell(error.message));
    statusTimer = setTimeout(poll, STATUS_PAUSE_MS);
  }
}

async function show(url) {
  const [response, page] = await ask(url);
  const modelOpen = one("#model")?.open ?? true;
  if (response.url !== location.href) history.pushState(null, "", response.url);
  screen = response.url;
  document.title = page.title;
  for (const part of ["header", "main"]) one(part).replaceWith(page.querySelector(part));
  if (one("#model")) one("#model").open = modelOpen;
  tell("");
  scrollTo(0, 0);
  arrive();
}

function arrive() {
  const line = one(".code .suspect") ?? one(".code .start");
  if (line) one(".code").scrollTop = line.offsetTop - one(".code").clientHeight / 5;
  update(document.createDocumentFragment());
}

// Keys do nothing until the next screen is there, so that none marks an answer unseen.
async function move(action) {
  moving = true;
  one("main").ariaBusy = "true";
  await inTurn(action);
  one("main").ariaBusy = null;
  moving = false;
}

function go(url) {
  const conflicts = all(".conflict").length;
  move(async () => {
    await saveAll();
    // A conflict that the last save brought to light has to be seen.
    if (all(".conflict").length <= conflicts) await show(url);
  });
}

function setPoints(form, points) {
  const boxes = all("[name=items]", form);
  const earning = boxes.filter((box) => box.dataset.points > 0);
  const sum = earning.reduce((total, box) => total + Number(box.dataset.points), 0);
  const byItems = points > 0 && Math.abs(sum - points) < 1e-6;
  for (const box of boxes) box.checked = byItems && earning.includes(box);
  form.elements.text.value = byItems ? "" : points;
  save(form);
}

const savesItself = (form) => form?.matches("[data-column]:not([data-reloads])");

document.addEventListener("input", ({ target }) => {
  if (!savesItself(target.form)) return;
  // The first item that earns points takes the place of a plain mark.
  if (target.checked && target.dataset.points > 0 && all(":checked", target.form).length === 1) {
    target.form.elements.text.value = "";
  }
  unsaved.add(target.form);
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => inTurn(saveAll), target.matches(FIELDS) ? TYPING_PAUSE_MS : 0);
});

document.addEventListener("focusout", () => unsaved.size && inTurn(saveAll));

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.matches("[role=search]")) {
    go(`students?${new URLSearchParams(new FormData(form))}`);
  } else if (savesItself(form)) {
    save(form);
  } else {
    move(async () => {
      await saveAll();
      await post(form, event.submitter);
      await show(screen);
    });
  }
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-set]");
  if (button) setPoints(button.form, Number(button.dataset.set));
  // After a click, Enter still moves on.
  if (event.detail) event.target.closest("button, summary")?.blur();
  const link = event.target.closest("a[href]:not([target])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.closest(".prose")) open(link.href, "_blank", "noreferrer");
  else go(link.href);
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (moving && !modified) return event.preventDefault();
  if (key === "Escape") return target.blur();
  if (target.matches(FIELDS)) {
    const done = key === "Enter" && !event.shiftKey && !event.isComposing;
    if (done && savesItself(target.form)) {
      event.preventDefault();
      target.blur();
    }
    return;
  }
  if (modified || (key === "Enter" && target.matches("a, button, summary"))) return;
  const control = all("[data-key]").find((each) => each.dataset.key === key);
  if (!control) return;
  event.preventDefault();
  if (control.matches(FIELDS)) {
    control.closest("details")?.setAttribute("open", "");
    control.focus();
    if (control.matches("input")) control.select();
  } else if (!event.repeat || key.startsWith("Arrow")) {
    control.click();
    if (key === "e") control.parentElement.querySelector("[name=text]").focus();
  }
});

addEventListener("popstate", () => go(location.href));
addEventListener("beforeunload", (event) => (unsaved.size || saving) && event.preventDefault());
arrive();
