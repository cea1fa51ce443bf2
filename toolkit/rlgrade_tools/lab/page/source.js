// Which code runs: the served file or notebook, or a file that the student chose in its place.
import { Problem } from "./python.js";
import { byId } from "./view.js";

const READ_AGAIN = "It is read again each time you press Train or Test.";

let served = null;
// The name outlasts a reload, but the browser's leave to read the file does not.
let chosenName = sessionStorage.getItem("code");
let openChosen = null;

const servedName = () => (served?.notebook ? "Your notebook" : served?.main ?? "Code");

function hint() {
  if (!chosenName) return served?.notebook ? `Save it first. ${READ_AGAIN}` : READ_AGAIN;
  return openChosen ? `You chose this file. ${READ_AGAIN}` : "The page was reloaded. Choose this file again to go on with it.";
}

function show() {
  byId("code-name").textContent = chosenName ?? servedName();
  byId("code-source").textContent = hint();
  byId("served-code").hidden = !chosenName;
}

function choose(name, open) {
  [chosenName, openChosen] = [name, open];
  if (name) sessionStorage.setItem("code", name);
  else sessionStorage.removeItem("code");
  show();
}

export function showServed(code) {
  served = code;
  show();
}

/** Return the chosen file's name and bytes as they are now, or undefined if there is none. */
export async function readChosen() {
  if (!chosenName) return undefined;
  if (chosenName.endsWith(".ipynb")) {
    throw new Error("Choose a .py file. To use a notebook, run rlgrade lab in the assignment's folder.");
  }
  const again = (cause) => new Problem({
    title: `Choose ${chosenName} again`,
    message: `${cause} Press “Use another file…” under the curve, or “Use the lab's own”.`,
  });
  if (!openChosen) throw again("After a reload, the browser does not let this page read it.");
  try {
    return { name: chosenName, bytes: new Uint8Array(await (await openChosen()).arrayBuffer()) };
  } catch {
    throw again("It has moved or changed, and the browser does not let this page read it now.");
  }
}

// Chromium reads a changed file only through a handle. Firefox has no handles, and needs none.
byId("open-code").onclick = async () => {
  try {
    const [handle] = await showOpenFilePicker({ types: [{ accept: { "text/x-python": [".py"] } }] });
    choose(handle.name, () => handle.getFile());
  } catch (error) {
    if (error.name !== "AbortError") byId("code-file").click();
  }
};
byId("code-file").onchange = ({ target }) => {
  const [file] = target.files;
  // Without this, choosing the same file again would go unnoticed.
  target.value = "";
  if (file) choose(file.name, () => file);
};
byId("served-code").onclick = () => {
  choose(null, null);
  byId("open-code").focus();
};
show();
