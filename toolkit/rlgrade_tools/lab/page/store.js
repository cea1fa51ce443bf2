// Models in IndexedDB. Each is { name, file, hidden, curve, settings }: `file` is the bytes that
// Export writes, and the rest is what Python read from them.
//
// Other tabs share the store. So a write names the model that it was based on, and happens only if
// that is still what is stored. The comparison and the write are one transaction.

const VERSION = 1;

const otherTabs = new BroadcastChannel("rlgrade-lab");
let opened;

function settled(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function open() {
  const request = indexedDB.open("rlgrade-lab", VERSION);
  request.onupgradeneeded = () => request.result.createObjectStore("models", { keyPath: "name" });
  return settled(request);
}

/** `act` may await the store's requests, and nothing else: that would end the transaction. */
async function transact(mode, act) {
  try {
    const transaction = (await (opened ??= open())).transaction("models", mode);
    // A full disk aborts the transaction after its requests have succeeded.
    const committed = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    const [result] = await Promise.all([act(transaction.objectStore("models")), committed]);
    if (mode === "readwrite") otherTabs.postMessage("changed");
    return result;
  } catch (error) {
    throw new Error(`The browser's storage refused: ${error.message || error.name}`);
  }
}

const sameFile = (one, other) => indexedDB.cmp(one.file, other.file) === 0;

/** Make a change if `seen` is still what is stored. Return "done", "changed" or "deleted". */
const ifUnchanged = (seen, change) => transact("readwrite", async (models) => {
  const stored = await settled(models.get(seen.name));
  if (!stored) return "deleted";
  if (!sameFile(stored, seen)) return "changed";
  change(models);
  return "done";
});

export function freeName(wanted, taken) {
  let name = wanted;
  for (let copy = 2; taken.includes(name); copy++) name = `${wanted} ${copy}`;
  return name;
}

export const all = () => transact("readonly", (models) => settled(models.getAll()));
export const get = (name) => transact("readonly", (models) => settled(models.get(name)));
export const replace = (seen, model) => ifUnchanged(seen, (models) => models.put(model));
export const remove = (seen) => ifUnchanged(seen, (models) => models.delete(seen.name));

/** Store a new model, and return its name: `wanted`, with a number if that is taken. */
export const add = (wanted, model) => transact("readwrite", async (models) => {
  const name = freeName(wanted, await settled(models.getAllKeys()));
  models.add({ ...model, name });
  return name;
});

export function onChangeElsewhere(listener) {
  otherTabs.onmessage = listener;
}
