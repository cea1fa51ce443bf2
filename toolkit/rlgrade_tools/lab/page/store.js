// Models in IndexedDB. Each is { name, file, hidden, curve, settings }: `file` is the bytes that
// Export writes, and the rest is what Python read from them.

const VERSION = 1;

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

async function transact(mode, act) {
  try {
    const transaction = (await (opened ??= open())).transaction("models", mode);
    const request = act(transaction.objectStore("models"));
    // A full disk aborts the transaction after its request has succeeded.
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    return request.result;
  } catch (error) {
    throw new Error(`The browser's storage refused: ${error.message || error.name}`);
  }
}

export const all = () => transact("readonly", (models) => models.getAll());
export const add = (model) => transact("readwrite", (models) => models.add(model));
export const save = (model) => transact("readwrite", (models) => models.put(model));
export const remove = (name) => transact("readwrite", (models) => models.delete(name));
