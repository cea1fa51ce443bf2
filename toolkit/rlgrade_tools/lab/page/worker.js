// Runs Python away from the page, so that no program can freeze it.
import { loadPyodide } from "./runtime/pyodide.mjs";

const CODE_FOLDER = "/lab";
const PRINTED_CHARACTERS = 10_000;

let printed = "";
let listing;

function print(line) {
  printed = `${printed}${line}\n`.slice(-PRINTED_CHARACTERS);
}

async function download(address) {
  const response = await fetch(address, { cache: "no-cache" }).catch(() => {
    throw new Error(`${address} could not be fetched. Is rlgrade lab still running?`);
  });
  if (!response.ok) throw new Error(`${address} could not be fetched: ${await response.text()}`);
  return response;
}

async function fetchCode() {
  listing = await (await download("code.json")).json();
  if (listing.format !== 1) throw new Error("code.json is from another version of the lab.");
}

function writeCode(pyodide) {
  for (const [name, base64] of Object.entries(listing.files)) {
    const path = `${CODE_FOLDER}/${name}`;
    pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    pyodide.FS.writeFile(path, Uint8Array.from(atob(base64), (char) => char.charCodeAt(0)));
  }
}

async function start() {
  const [pyodide, packages] = await Promise.all([
    loadPyodide({ stdout: print, stderr: print, stdin: () => null }),
    download("runtime/packages.zip").then((response) => response.arrayBuffer()),
    fetchCode(),
  ]);
  const extractDir = pyodide.pyimport("site").getsitepackages()[0];
  pyodide.unpackArchive(packages, "zip", { extractDir });
  writeCode(pyodide);
  pyodide.pyimport("sys").path.insert(0, CODE_FOLDER);
  pyodide.pyimport("rlgrade_tools.lab.browser").prepare();
  const session = pyodide.pyimport("rlgrade_tools.lab.session");
  return { pyodide, session: session.Session(`${CODE_FOLDER}/${listing.main}`) };
}

const started = start();

async function answer(method, options) {
  const { pyodide, session } = await started;
  if (method === "start") return { result: listing.main };
  if (method === "load") {
    await fetchCode();
    writeCode(pyodide);
  }
  const request = pyodide.toPy(options);
  const reply = session.answer(method, request);
  try {
    return reply.toJs({ dict_converter: Object.fromEntries });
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
  postMessage({ id, printed, ...reply });
  printed = "";
};
