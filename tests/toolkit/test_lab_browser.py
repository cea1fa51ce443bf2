"""The lab in Chromium, served from a student's folder on a machine with no npm."""

import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from lab_driver import (
    CHROMIUM,
    PUBLIC,
    REFERENCE,
    create,
    figure,
    new_page,
    serving,
    start_training,
    train,
    wait_for_python,
)
from rlgrade_tools import model_file
from rlgrade_tools.lab import bundle_runtime
from rlgrade_tools.network import Network

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")

SMALL = {"games": 4, "max_steps": 30, "gamma": 0.9, "learning_rate": 0.01}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(PUBLIC, tmp_path_factory.mktemp("student") / "homework")
    bundle_runtime(folder)
    return folder


@pytest.fixture(scope="module")
def opened(folder):
    """One page for all the tests, since starting Python is most of their cost."""
    bare = os.environ | {"PATH": "", "XDG_CACHE_HOME": str(folder.parent / "no-cache")}
    with serving(folder, env=bare) as url, new_page() as page:
        trouble = []
        page.on("pageerror", trouble.append)
        page.context.on("request", lambda sent: url[:-1] in sent.url or trouble.append(sent.url))
        page.goto(url)
        yield page, trouble


@pytest.fixture
def code(folder):
    return shutil.copy(REFERENCE, folder / "policy_gradient.py")


@pytest.fixture
def page(opened, code):
    page, trouble = opened
    wait_for_python(page)
    yield page
    assert not trouble, "a script failed, or asked another host for something"


def exported(page, path):
    with page.expect_download() as download:
        page.click("#export")
    download.value.save_as(path)
    return model_file.load(path)


def test_a_model_from_creation_to_deletion(page, tmp_path):
    create(page, "Spare", "3")
    create(page, "Première <b>", "8, 4")
    start_training(page, iterations=10_000, draw=True, **SMALL)
    expect(page.locator("#carts .ghost").first).to_be_attached()
    page.uncheck("#draw")
    expect(page.locator("#figure-iterations")).not_to_have_text("0")
    page.click("#train")
    expect(page.locator("#status")).to_contain_text("Stopped after")
    done = figure(page, "iterations")
    assert 0 < done < 10_000
    assert figure(page, "speed") > 0
    before = exported(page, tmp_path / "before.npz")

    page.reload()
    wait_for_python(page)
    expect(page.locator("#stage-title")).to_have_text("Première <b>")
    assert figure(page, "iterations") == done
    assert page.input_value("#gamma") == "0.9"

    page.click("#test")
    expect(page.locator("#status")).to_contain_text("Testing")
    while page.inner_text("#test") == "Stop":
        page.keyboard.press("ArrowLeft", delay=20)
    assert figure(page, "test") > 0

    train(page, iterations=3)
    after = exported(page, tmp_path / "after.npz")
    assert after.network.sizes == (4, 8, 4, 2)
    assert after.optimizer.steps == done + 3 == figure(page, "iterations")
    assert np.array_equal(after.extras["lab_curve"][:done], before.extras["lab_curve"])
    expect(page.locator("#curve .range, #curve .middle, #curve .mean")).to_have_count(3)

    page.click("#delete")
    page.keyboard.press("Escape")
    expect(page.locator("#stage-title")).to_have_text("Première <b>")
    page.click("#delete")
    page.get_by_role("button", name="Delete it").click()
    expect(page.locator("#models")).not_to_contain_text("Première")
    stored = page.evaluate("import('./store.js').then((store) => store.all())")
    assert {model["name"] for model in stored} & {"Spare", "Première <b>"} == {"Spare"}


def leaning(page):
    """Return how far the pole's middle and the arrow are to the right of the cart."""
    boxes = [page.locator(f"#carts .{part}").bounding_box() for part in ("body", "pole", "arrow")]
    body, pole, arrow = (box["x"] + box["width"] / 2 for box in boxes)
    return pole - body, arrow - body


@pytest.mark.parametrize(("action", "side"), [(0, -1), (1, 1)])
def test_an_imported_policy_is_drawn_the_right_way_round(page, tmp_path, action, side):
    always = Network.from_parameters([4, 2], np.append(np.zeros(8), 100 * np.eye(2)[action]))
    model_file.save(tmp_path / f"Always {action}.npz", always)
    page.set_input_files("#model-file", tmp_path / f"Always {action}.npz")
    expect(page.locator("#stage-title")).to_have_text(f"Always {action}")
    page.click("#test")
    expect(page.locator("#status")).to_contain_text("The pole fell")
    # A cart that is pushed one way leaves its pole behind.
    assert np.sign(leaning(page)).tolist() == [-side, side]


def test_the_keyboard_pushes_a_balanced_pole_over(page, tmp_path):
    weights = np.outer([10, 20, 300, 50], [-1, 1])
    steady = Network.from_parameters([4, 2], np.append(weights, [0, 0]))
    model_file.save(tmp_path / "Steady.npz", steady)
    page.set_input_files("#model-file", tmp_path / "Steady.npz")
    expect(page.locator("#stage-title")).to_have_text("Steady")
    page.press("#test", "Enter")
    # Faster than the cart can answer, however busy the machine.
    page.evaluate("""() => { window.held = setInterval(() =>
        document.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" })), 1) }""")
    expect(page.locator("#status")).to_contain_text(" after ")
    page.evaluate("clearInterval(window.held)")
    assert page.inner_text("#status").startswith(("The pole fell", "The cart left"))
    assert leaning(page)[0] > 0


def test_a_file_that_is_no_model_is_refused(page, tmp_path):
    (tmp_path / "notes.npz").write_text("not a model")
    page.set_input_files("#model-file", tmp_path / "notes.npz")
    expect(page.locator("#problem")).to_contain_text("not a model file")
    expect(page.locator("#models")).not_to_contain_text("notes")


def test_each_input_says_what_it_accepts(page):
    create(page, "Checked", "512")
    for name, text, message in [
        ("name", " ", "Enter a name"),
        ("name", "Checked", "Another model"),
        ("hidden", "64,,3", "with commas"),
        ("hidden", "0", "from 1 to 512"),
        ("hidden", ",".join("2" * 9), "at most 8 layers"),
        ("iterations", "2.5", "whole number"),
        ("games", "0", "from 1 to 1000"),
        ("max_steps", "", "from 2 to 10000"),
        ("max_steps", "10000", "memory"),
        ("gamma", "1.01", "from 0 to 1"),
        ("learning_rate", "0", "above 0"),
        ("learning_rate", "fast", "above 0"),
    ]:
        page.fill("#games", "64")
        good = page.input_value(f"#{name}")
        page.fill(f"#{name}", text)
        page.press(f"#{name}", "Enter")
        assert message in page.inner_text(f"#{name}-error")
        page.fill(f"#{name}", good)
    assert figure(page, "iterations") == 0


def test_trouble_in_the_students_file_is_shown_and_mended_without_a_reload(page, code):
    create(page, "Troubled", "4")
    shutil.copy(PUBLIC / "policy_gradient.py", code)
    train(page, iterations=1, **SMALL)
    expect(page.locator("#problem-title")).to_have_text("train is not written yet")

    code.write_text("def train(*_):\n    print('so far')\n    return 1 / 0\n")
    train(page)
    expect(page.locator("#problem")).to_contain_text("policy_gradient.py, line 3, in train")
    expect(page.locator("#problem mark")).to_contain_text("return 1 / 0")
    expect(page.locator("#printed")).to_have_text("so far")

    code.write_text("while True:\n    pass\n")
    start_training(page)
    page.keyboard.press("Escape")
    expect(page.locator("#problem-title")).to_have_text("Python had to be restarted")

    shutil.copy(REFERENCE, code)
    train(page)
    assert figure(page, "iterations") == 1
    expect(page.locator("#problem")).to_be_hidden()


def test_the_page_fits_a_narrow_screen(page):
    create(page, "W" * 40, "4")
    size = page.viewport_size
    page.set_viewport_size({"width": 320, "height": 640})
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size(size)
    assert width == 320
