// Runs Python away from the page, so that no program can freeze it.
import { loadPyodide } from "./runtime/pyodide.mjs";

const CODE_FOLDER = "/lab";
const CHOSEN_FOLDER = "/chosen";
const MAX_MEMORY_BYTES = 2 ** 31;
const PAGE_BYTES = 2 ** 16;
const PRINTED_CHARACTERS = 10_000;
const SAMPLE_MS = 250;
// The first writes of each interval are sent at once, and a flood of them together at its end.
const PROMPT_WRITES = 40;

const decoder = new TextDecoder();
let printed = "";
let writes = 0;
let sampleAt = Infinity;

function post(message) {
  postMessage({ printed: printed.slice(-PRINTED_CHARACTERS), ...message });
  printed = "";
}

function write(bytes) {
  printed += decoder.decode(bytes, { stream: true });
  if (++writes <= PROMPT_WRITES) post({});
  return bytes.length;
}

function beginInterval() {
  sampleAt = performance.now() + SAMPLE_MS;
  writes = 0;
}

/** Pyodide garbles text that lies above 2 GB. With this limit, Python gets a MemoryError first. */
function limitMemory() {
  const { grow } = WebAssembly.Memory.prototype;
  WebAssembly.Memory.prototype.grow = function (pages) {
    if (this.buffer.byteLength + pages * PAGE_BYTES >= MAX_MEMORY_BYTES) throw new RangeError();
    return grow.call(this, pages);
  };
}

/**
 * While Python is busy it takes no messages, but it keeps reading element 0 of its interrupt
 * buffer for a signal. A real buffer is shared memory, which needs headers that static hosts do
 * not send. This one reads the clock.
 */
const alarmClock = (signal) => ({
  get 0() {
    if (performance.now() < sampleAt) return 0;
    beginInterval();
    return signal;
  },
  set 0(_) {},
});

const toJs = (value) => value.toJs({ dict_converter: Object.fromEntries });

async function download(address) {
  const response = await fetch(address, { cache: "no-cache" }).catch(() => {
    throw new Error(`${address} could not be fetched. Is rlgrade lab still running?`);
  });
  if (!response.ok) throw new Error(`${address} could not be fetched: ${await response.text()}`);
  return response;
}

async function fetchCode() {
  const listing = await (await download("code.json")).json();
  if (listing.format !== 2) throw new Error("code.json is from another version of the lab. Reload the page.");
  return listing;
}

function writeFile({ FS }, path, bytes) {
  FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
  FS.writeFile(path, bytes);
}

function writeCode(pyodide, { files }) {
  for (const [name, base64] of Object.entries(files)) {
    writeFile(pyodide, `${CODE_FOLDER}/${name}`, Uint8Array.from(atob(base64), (char) => char.charCodeAt(0)));
  }
}

async function start() {
  limitMemory();
  const [pyodide, packages, listing] = await Promise.all([
    loadPyodide({ stdin: () => null, env: { PYTHONUNBUFFERED: "1" } }),
    download("runtime/packages.zip").then((response) => response.arrayBuffer()),
    fetchCode(),
  ]);
  pyodide.setStdout({ write });
  pyodide.setStderr({ write });
  const extractDir = pyodide.pyimport("site").getsitepackages()[0];
  pyodide.unpackArchive(packages, "zip", { extractDir });
  writeCode(pyodide, listing);
  pyodide.pyimport("sys").path.insert(0, CODE_FOLDER);
  const browser = pyodide.pyimport("rlgrade_tools.lab.browser");
  browser.prepare();
  const session = pyodide.pyimport("rlgrade_tools.lab.session").Session();
  const signal = browser.on_alarm(session.whereabouts, (place) => post({ place: toJs(place) }));
  pyodide.setInterruptBuffer(alarmClock(signal));
  post({ served: { main: listing.main, notebook: listing.notebook } });
  return { pyodide, session };
}

const started = start();

/** Put the served code in place, and the `chosen` file if there is one. Say what Python is to load. */
async function prepareCode(pyodide, chosen) {
  const listing = await fetchCode();
  const { main, notebook } = listing;
  post({ served: { main, notebook } });
  writeCode(pyodide, listing);
  const provided = listing.provided.map((name) => `${CODE_FOLDER}/${name}`);
  if (!chosen) return { main: `${CODE_FOLDER}/${main}`, provided, notebook };
  writeFile(pyodide, `${CHOSEN_FOLDER}/${chosen.name}`, chosen.bytes);
  return { main: `${CHOSEN_FOLDER}/${chosen.name}`, provided };
}

async function answer(method, options) {
  const { pyodide, session } = await started;
  if (method === "start") return {};
  if (method === "load") {
    try {
      options = await prepareCode(pyodide, options.chosen);
    } catch (error) {
      return { problem: { title: "Your code could not be read", message: error.message } };
    }
  }
  const request = pyodide.toPy(options);
  beginInterval();
  const reply = session.answer(method, request);
  sampleAt = Infinity;
  try {
    return toJs(reply);
  } finally {
    request.destroy();
    reply.destroy();
  }
}

onmessage = async ({ data: { id, method, options } }) => {
  const reply = await answer(method, options).catch((error) => ({
    problem: { title: "Python could not go on", message: error.message ?? String(error) },
    broken: true,
  }));
  post({ id, ...reply });
};
