"""Two tabs share the browser's storage, and neither loses what the other has trained."""

import random
from base64 import b64decode

import pytest
from playwright.sync_api import expect

from lab_driver import (
    SMALL,
    create,
    exported,
    figure,
    start_training,
    stored,
    train,
)

# While `deaf`, a tab hears nothing of other tabs, as when it is hidden. Python starts at `release`.
HOOKS = """
const { set } = Object.getOwnPropertyDescriptor(BroadcastChannel.prototype, "onmessage");
Object.defineProperty(BroadcastChannel.prototype, "onmessage", {
    set(listener) { set.call(this, (event) => window.deaf || listener(event)); },
});
const released = new Promise((resolve) => (window.release = resolve));
const { postMessage } = Worker.prototype;
Worker.prototype.postMessage = function (message) {
    released.then(() => postMessage.call(this, message));
};
"""


@pytest.fixture(scope="module")
def second(opened):
    first, _ = opened
    second = first.context.new_page()
    second.add_init_script(HOOKS)
    second.goto(first.url)
    return second


@pytest.fixture
def stale(page, second):
    """A second tab that has the new model "Shared" selected, and hears no more of it."""
    second.evaluate("release(), window.deaf = false")
    page.evaluate("""async () => {
        const store = await import("./store.js");
        for (const model of await store.all()) await store.remove(model);
    }""")
    expect(second.locator("#no-models")).to_be_visible()
    create(second, "Shared", "4")
    page.check("#models input[value=Shared]")
    expect(page.locator("#train")).to_be_enabled()
    second.evaluate("window.deaf = true")
    return second


def answer(tab, button):
    tab.get_by_role("button", name=button).click()
    expect(tab.locator("#confirm")).to_be_hidden()


def test_nothing_is_dropped_or_mistaken_while_python_starts(page, second, released):
    """This comes first, so that the other tests can use the Python that it starts."""
    create(page, "zzz", "2")
    second.check("#models input[value=zzz]")
    second.click("#train")
    second.click("#train")
    expect(second.locator("#status")).to_have_text("Stopped before Python had started.")

    second.fill("#name", "aaa")
    second.click("#create")
    file = {"name": "bbb.npz", "mimeType": "", "buffer": b64decode(released["file"])}
    second.set_input_files("#model-file", file)
    second.click("#delete")
    answer(second, "Delete it")
    expect(page.locator("#status")).to_have_text("“zzz” was deleted in another tab.")

    second.check("#models input[value=Released]")
    second.click("#delete")
    expect(second.locator("#confirm-title")).to_have_text("Delete “Released”?")
    second.evaluate("release()")
    expect(second.locator("#models input")).to_have_count(3)
    answer(second, "Delete it")
    expect(second.locator("#models input")).to_have_count(2)
    assert stored(page).keys() == {"aaa", "bbb"}
    expect(second.locator("#problem")).to_be_hidden()


def test_a_stale_tab_trains_and_exports_what_is_stored(page, stale, tmp_path):
    train(page, iterations=20, **SMALL)
    assert figure(stale, "iterations") == 0
    train(stale, iterations=1, **SMALL)
    expect(page.locator("#figure-iterations")).to_have_text("21")
    train(page, iterations=2)
    assert exported(stale, tmp_path / "model.npz").optimizer.steps == 23


def test_consent_to_delete_does_not_cover_later_training(page, stale):
    train(page, iterations=2, **SMALL)
    stale.click("#delete")
    expect(stale.locator("#confirm-model")).to_contain_text("2 iterations")
    train(page, iterations=1)
    answer(stale, "Delete it")
    expect(stale.locator("#problem-title")).to_have_text("“Shared” was changed in another tab")
    assert len(stored(page)["Shared"]["curve"]) == 3


def test_one_of_two_runs_on_a_model_stops_and_says_why(page, stale):
    tabs = (page, stale)
    for tab in tabs:
        start_training(tab, iterations=10_000, **SMALL)
    while not (losers := [tab for tab in tabs if tab.is_visible("#problem")]):
        page.wait_for_timeout(50)
    assert losers[0].inner_text("#problem-title") == "“Shared” was changed in another tab"
    for tab in tabs:
        tab.keyboard.press("Escape")
    saved = sum(map(iterations_saved, tabs))
    assert len(stored(page)["Shared"]["curve"]) == saved


def iterations_saved(tab):
    """Wait for the tab's run to end, and return how many iterations it showed as done."""
    expect(tab.locator("#train")).to_have_text("Train")
    return tab.evaluate("document.getElementById('progress').value")


class Student:
    """Acts at random in two tabs, and keeps count of the iterations that each model must have."""

    def __init__(self, tabs, seed, folder):
        self.tabs, self.random, self.file = tabs, random.Random(seed), folder / "Shared.npz"
        self.owed = {"Shared": 0}
        self.questions = {}

    def act(self):
        tab = self.random.choice(self.tabs)
        if tab in self.questions:
            # Mostly leave the question open, while the other tab goes on.
            actions = [self.confirm, self.confirm, self.decline, self.listen, self.listen]
        elif tab.is_disabled("#train"):
            actions = [self.select, self.select, self.create]
        else:
            actions = [self.select, self.create, self.ask, self.ask, self.copy, self.listen]
            actions += [self.train, self.train, self.train_both, self.train_both]
        self.random.choice(actions)(tab)

    def listen(self, _):
        self.tabs[1].evaluate("(deaf) => { window.deaf = deaf }", self.random.random() < 0.7)

    def select(self, tab):
        if rows := tab.locator("#models input").all():
            self.random.choice(rows).click()

    def create(self, tab):
        # A stale tab may offer a name that the other has taken.
        tab.fill("#name", self.random.choice(["Shared", "Other"]))
        tab.press("#name", "Enter")
        self._added(tab, 0)

    def copy(self, tab):
        name = tab.inner_text("#stage-title")
        if name in self.owed:
            assert len(exported(tab, self.file).extras.get("lab_curve", ())) == self.owed[name]
            tab.set_input_files("#model-file", self.file)
            self._added(tab, self.owed[name])

    def _added(self, tab, iterations):
        expect(tab.locator("#create")).to_be_enabled()
        for name in stored(tab).keys() - self.owed.keys():
            self.owed[name] = iterations

    def train(self, *tabs):
        names = [tab.inner_text("#stage-title") for tab in tabs]
        for tab in tabs:
            tab.evaluate("document.getElementById('progress').value = 0")
            for field, value in (SMALL | {"iterations": self.random.randint(1, 8)}).items():
                tab.evaluate(f"document.getElementById('{field}').value = {value}")
        for tab in tabs:
            tab.evaluate("document.getElementById('train').click()")
        for tab, name in zip(tabs, names, strict=True):
            if saved := iterations_saved(tab):
                self.owed[name] += saved

    def train_both(self, _):
        self.train(*(t for t in self.tabs if t not in self.questions and t.is_enabled("#train")))

    def ask(self, tab):
        name = tab.inner_text("#stage-title")
        tab.click("#delete")
        if name in self.owed:
            expect(tab.locator("#confirm")).to_be_visible()
            assert tab.inner_text("#confirm-title") == f"Delete “{name}”?"
            self.questions[tab] = stored(tab)[name]
        else:
            expect(tab.locator("#problem-title")).to_contain_text("was deleted in another tab")

    def confirm(self, tab):
        shown = self.questions.pop(tab)
        agreed = stored(tab).get(shown["name"], shown) == shown
        answer(tab, "Delete it")
        if agreed:
            self.owed.pop(shown["name"], None)
            expect(tab.locator(f"#models input[value='{shown['name']}']")).to_have_count(0)
        else:
            expect(tab.locator("#problem-title")).to_contain_text("was changed in another tab")

    def decline(self, tab):
        del self.questions[tab]
        answer(tab, "Keep it")


@pytest.mark.parametrize(
    ("seed", "actions"),
    [(0, 20), *(pytest.param(seed, 40, marks=pytest.mark.slow) for seed in range(1, 6))],
)
def test_no_sequence_of_actions_loses_an_iteration(page, stale, tmp_path, seed, actions):
    for tab in (page, stale):
        tab.uncheck("#draw")
    student, before = Student([page, stale], seed, tmp_path), {}
    for _ in range(actions):
        student.act()
        now = stored(page)
        assert {name: len(model["curve"]) for name, model in now.items()} == student.owed
        for name in now.keys() & before.keys():
            assert now[name]["curve"][: len(before[name]["curve"])] == before[name]["curve"]
        before = now
    for tab in list(student.questions):
        student.decline(tab)
