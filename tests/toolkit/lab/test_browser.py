"""The lab in one tab of a browser."""

import json
import re
import shutil
from base64 import b64decode

import numpy as np
import pytest
from playwright.sync_api import expect

from lab_driver import (
    BROWSER,
    PUBLIC,
    REFERENCE,
    SMALL,
    create,
    exported,
    figure,
    start_training,
    stored,
    train,
    wait_for_python,
)
from rlgrade_tools import model_file
from rlgrade_tools.network import Network
from small_course import code_cell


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

    page.set_input_files("#code-file", shutil.copy(REFERENCE, tmp_path / "mine.py"))
    page.reload()
    wait_for_python(page)
    expect(page.locator("#stage-title")).to_have_text("Première <b>")
    assert figure(page, "iterations") == done
    assert page.input_value("#gamma") == "0.9"
    train(page)
    expect(page.locator("#problem-title")).to_have_text("Choose mine.py again")
    page.click("#served-code")
    expect(page.locator("#code-name")).to_have_text("policy_gradient.py")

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
    expect(page.locator("#confirm")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#stage-title")).to_have_text("Première <b>")
    page.click("#delete")
    page.get_by_role("button", name="Delete it").click()
    expect(page.locator("#models")).not_to_contain_text("Première")
    assert stored(page).keys() & {"Spare", "Première <b>"} == {"Spare"}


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
        ("iterations", "1.000", "whole number"),
        ("iterations", "1,5", "whole number"),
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


ENDLESS = """\
def helper():
    return sum(n for n in range(1000))
def play_games():
    while True:
        print("\\xe9")
        helper()
def train(*_):
    play_games()
"""


def test_trouble_in_the_students_file_is_shown_and_mended_without_a_reload(page, code):
    create(page, "Troubled", "4")
    shutil.copy(PUBLIC / "policy_gradient.py", code)
    train(page, iterations=1, **SMALL)
    expect(page.locator("#problem-title")).to_have_text("train is not written yet")

    code.write_text("def train(*_):\n    print('so far', end='')\n    return 1 / 0\n")
    train(page)
    expect(page.locator("#problem")).to_contain_text("policy_gradient.py, line 3, in train")
    expect(page.locator("#problem mark")).to_contain_text("return 1 / 0")
    expect(page.locator("#printed")).to_have_text("so far")

    code.write_text(ENDLESS)
    start_training(page)
    expect(page.locator("#busy")).to_contain_text("in play_games")
    expect(page.locator("#printed")).to_contain_text("é")
    page.keyboard.press("Escape")
    expect(page.locator("#problem-title")).to_have_text("Python had to be restarted")
    assert re.match(
        r"policy_gradient.py, line [456], in play_games", page.inner_text("#problem-place")
    )
    expect(page.locator("#busy")).to_be_hidden()

    shutil.copy(REFERENCE, code)
    train(page)
    assert figure(page, "iterations") == 1
    expect(page.locator("#problem")).to_be_hidden()


@pytest.mark.slow
def test_running_out_of_memory_is_explained_and_survived(page, code):
    create(page, "Greedy", "4")
    code.write_text(
        "import numpy as np\n"
        "kept = []\n"
        "def train(*_):\n"
        "    for size in (10**7, 10**5, 10**3, 10):\n"
        "        try:\n"
        "            while True: kept.append(np.empty(size))\n"
        "        except MemoryError: pass\n"
        "    while True: kept.append(np.empty(10))\n"
    )
    train(page, iterations=1, **SMALL)
    expect(page.locator("#problem-title")).to_have_text("Python ran out of memory")
    expect(page.locator("#problem-place")).to_have_text("policy_gradient.py, line 8, in train")
    assert "\0" not in page.text_content("#problem")
    shutil.copy(REFERENCE, code)
    train(page)
    assert figure(page, "iterations") == 1


def test_the_notebook_is_read_each_time_it_is_saved(page, code):
    create(page, "From cells", "4")
    shutil.copy(PUBLIC / code.name, code)
    notebook = code.with_suffix(".ipynb")

    def save(source):
        cells = json.loads((PUBLIC / notebook.name).read_bytes())
        trials = "%matplotlib inline\nimport matplotlib.pyplot as plt\nwhile True: plt.plot([1])"
        cells["cells"] += [code_cell(source), code_cell(trials)]
        notebook.write_text(json.dumps(cells))

    save("def train(*_):\n    return 1 / 0")
    train(page, iterations=1, **SMALL)
    expect(page.locator("#problem-place")).to_have_text("your notebook, line 2 of train")
    expect(page.locator("#code-name")).to_have_text("Your notebook")
    save(REFERENCE.read_text("utf-8"))
    train(page)
    assert figure(page, "iterations") == 1


def test_another_file_goes_by_its_name_and_is_never_run_stale(page, tmp_path):
    create(page, "Elsewhere", "4")
    other = tmp_path / "random (2).py"
    other.write_text("def train(*_):\n    1 / 0\n")
    page.set_input_files("#code-file", other)
    train(page, iterations=1, **SMALL)
    expect(page.locator("#problem-place")).to_have_text("random (2).py, line 2, in train")
    shutil.copy(REFERENCE, other)
    train(page)
    if BROWSER == "firefox":
        assert figure(page, "iterations") == 1
    else:
        expect(page.locator("#problem-title")).to_have_text("Choose random (2).py again")
    page.click("#served-code")


def test_a_file_chosen_by_handle_is_read_each_time(page):
    create(page, "Handled", "4")
    # No driver can work the system's dialog, so the handle is to a file in the browser's storage.
    save = """async (text) => {
        const folder = await navigator.storage.getDirectory();
        const handle = await folder.getFileHandle("mine.py", { create: true });
        await new Blob([text]).stream().pipeTo(await handle.createWritable());
        window.showOpenFilePicker = async () => [handle];
    }"""
    page.evaluate(save, "def train(:")
    page.click("#open-code")
    expect(page.locator("#code-name")).to_have_text("mine.py")
    train(page, iterations=1, **SMALL)
    expect(page.locator("#problem-place")).to_have_text("mine.py, line 1")
    page.evaluate(save, REFERENCE.read_text("utf-8"))
    train(page)
    assert figure(page, "iterations") == 1
    page.click("#served-code")


def test_a_double_click_trains_with_numbers_as_people_write_them(page):
    create(page, "Clicked", "4")
    typed = {"iterations": "3.", "games": "2", "max_steps": "1,000", "gamma": "1."}
    for name, text in (typed | {"learning_rate": "0,01"}).items():
        page.fill(f"#{name}", text)
    page.uncheck("#draw")
    # Playwright's own double click is two single ones in Firefox.
    page.eval_on_selector(
        "#train",
        """(button) => [1, 2].forEach((detail) =>
            button.dispatchEvent(new MouseEvent("click", { detail, cancelable: true })))""",
    )
    expect(page.locator("#train")).to_have_text("Train")
    assert page.inner_text("#status") == "Finished after 3 iterations, and saved."
    assert list(stored(page)["Clicked"]["settings"].values()) == [3, 2, 1000, 1, 0.01]


def test_a_new_model_is_scrolled_into_sight(page):
    for number in range(6):
        create(page, f"zz {number}", "1")
    expect(page.locator(".model:has(:checked)")).to_be_in_viewport(ratio=0.9)


def test_a_model_stored_by_the_first_release_opens_whole(page, released, tmp_path):
    page.check("#models input[value=Released]")
    assert figure(page, "iterations") == 4
    assert page.input_value("#learning_rate") == "0.01"
    exported(page, tmp_path / "old.npz")
    assert (tmp_path / "old.npz").read_bytes() == b64decode(released["file"])
    train(page, iterations=1)
    assert stored(page)["Released"]["curve"][:-1] == released["curve"]
    assert exported(page, tmp_path / "new.npz").optimizer.steps == 5


def test_the_page_fits_a_narrow_screen(page):
    create(page, "W" * 40, "4")
    size = page.viewport_size
    page.set_viewport_size({"width": 320, "height": 640})
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size(size)
    assert width <= 320
