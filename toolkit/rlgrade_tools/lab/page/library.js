// The list of models and its buttons. The list is only a picture of the store: whatever acts on a
// model reads it from the store first, since another tab may have changed it.
import * as fields from "./fields.js";
import { Problem } from "./python.js";
import * as store from "./store.js";
import * as view from "./view.js";
import { byId, say } from "./view.js";

const MAX_FILE_BYTES = 200e6;

export class Library {
  #models = [];
  #name = sessionStorage.getItem("model");
  #python;
  #listeners;
  #refreshing = false;
  #stale = false;
  /** How many new models are waiting for Python. */
  adding = 0;
  /** While a model trains or is tested, it stays the selected one. */
  locked = false;

  /** `onSelect` hears when a model is selected, and `onChange` of that and every other change. */
  constructor(python, { onSelect, onChange }) {
    this.#python = python;
    this.#listeners = { onSelect, onChange };
    byId("models").onchange = ({ target }) => this.#select(target.value);
    byId("new-model").onsubmit = (event) => {
      event.preventDefault();
      const values = fields.read(fields.newModelRules(this.#names));
      if (values) view.attempt(() => this.#create(values));
    };
    byId("import").onclick = () => byId("model-file").click();
    byId("model-file").onchange = ({ target }) => {
      const [file] = target.files;
      target.value = "";
      if (file) view.attempt(() => this.#import(file));
    };
    byId("export").onclick = () => view.attempt(() => this.#export());
    byId("delete").onclick = () => view.attempt(() => this.#delete());
    store.onChangeElsewhere(() => this.#follow().catch(view.report));
    document.onvisibilitychange = () => this.#follow().catch(view.report);
  }

  get current() {
    return this.#models.find((model) => model.name === this.#name);
  }

  get #names() {
    return this.#models.map((model) => model.name);
  }

  /** Read the store, and select `wanted`, or the first model if there is none of that name. */
  async open(wanted = this.#name) {
    this.#models = await store.all();
    byId("name").value = store.freeName("My model", this.#names);
    if (this.locked) this.#show();
    else this.#select(this.#names.includes(wanted) ? wanted : this.#names[0]);
  }

  /** Return the selected model as it is stored now. */
  async stored() {
    const name = this.#name;
    const model = await store.get(name);
    if (!model) throw await this.#conflict(name, "deleted");
    this.#update(model);
    return model;
  }

  /** Store `model`, which was trained from `seen`, unless another tab has changed that. */
  async save(seen, model) {
    const outcome = await store.replace(seen, model);
    if (outcome !== "done") {
      throw await this.#conflict(seen.name, outcome, "Train again to go on from there, once that tab has stopped.");
    }
    this.#update(model);
  }

  async #conflict(name, outcome, advice) {
    await this.#refresh();
    const message = outcome === "changed" ? `It is kept as that tab left it. ${advice}` : "";
    return new Problem({ title: `“${name}” was ${outcome} in another tab`, message });
  }

  #update(model) {
    this.#models = this.#models.map((each) => (each.name === model.name ? model : each));
    this.#show();
  }

  #show() {
    view.showModels(this.#models, this.current);
    this.#listeners.onChange();
  }

  #select(name = "") {
    this.#name = name;
    sessionStorage.setItem("model", name);
    this.#show();
    view.revealSelectedModel();
    this.#listeners.onSelect();
  }

  /** No other model takes a deleted one's place, because a click may be on its way to that one. */
  async #refresh() {
    const before = this.current;
    this.#models = await store.all();
    this.#show();
    if (before?.name === this.#name && !this.current) say(`“${before.name}” was deleted in another tab.`);
  }

  /** Catch up with other tabs, one read at a time: they may save faster than this one reads. */
  async #follow() {
    this.#stale = true;
    if (this.#refreshing) return;
    this.#refreshing = true;
    try {
      while (this.#stale && !document.hidden) {
        this.#stale = false;
        await this.#refresh();
      }
    } finally {
      this.#refreshing = false;
    }
  }

  async #add(name, makeModel) {
    this.adding++;
    this.#listeners.onChange();
    try {
      await this.open(await store.add(name, await makeModel()));
    } finally {
      this.adding--;
      this.#listeners.onChange();
    }
  }

  async #create({ name, hidden }) {
    say("Creating the model…");
    await this.#add(name, () => this.#python.call("create", { hidden }));
    byId("train").focus();
  }

  async #import(file) {
    if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is too large to be a model.`);
    say(`Importing ${file.name}…`);
    await this.#add(file.name.replace(/\.npz$/i, "").slice(0, 40) || "Imported", async () => (
      this.#python.call("describe", { file: new Uint8Array(await file.arrayBuffer()) })
    ));
  }

  async #export() {
    const { name, file } = await this.stored();
    const href = URL.createObjectURL(new Blob([file]));
    Object.assign(document.createElement("a"), { href, download: `${name}.npz` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  /** The student agrees to lose the model that the question describes, and no later state of it. */
  async #delete() {
    const model = await this.stored();
    if (!(await view.confirmDelete(model))) return;
    if ((await store.remove(model)) === "changed") {
      throw await this.#conflict(model.name, "changed", "Press Delete again if you still want it gone.");
    }
    await this.open();
    if (!this.current) byId("name").focus();
  }
}
