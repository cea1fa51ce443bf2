"""How long a marker waits for the next answer, in a class of 1,000.

    python benchmarks/marking.py

Each step ticks an item and at once presses Enter, so the wait includes saving the mark. It is timed
in Chromium, from that key to the frame that shows the next answer. Every answer is another text,
with three equations and a figure. The grader's part is played by the tests' stand-in.
"""

import io
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
from matplotlib.figure import Figure

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from classroom import RIGHT, SIXTY, Classroom, make_assignment
from lab_driver import new_context
from mark_driver import marking, press

STEPS = 100
GOAL_MS = 100
ANSWER = r"""## why

Sweep $k$ adds $\gamma^{k-1}$, so it stops after NUMBER sweeps, and what is left is

$$V^* - V_k = \sum_{j=k}^{\infty} \gamma^j = \frac{\gamma^k}{1-\gamma}.$$

![](figure.png)
"""
STEP = """() => new Promise((done) => {
  const type = (key) =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  const start = performance.now();
  new MutationObserver((_, watcher) => {
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
  }).observe(document.body, {childList: true});
  type("1");
  type("Enter");
})"""


def figure():
    drawn, data = Figure(), io.BytesIO()
    drawn.subplots().plot(np.random.default_rng(0).normal(size=500).cumsum())
    drawn.savefig(data)
    return data.getvalue()


def graded_class(root, students):
    assignment = make_assignment(root / "course")
    rubric = '[why]\nitems = [{ text = "Says so", points = 4 }]'
    (assignment.secret / "rubric.toml").write_text(rubric)
    room, picture = Classroom(root, assignment), figure()
    for n in range(students):
        files = {
            "toy.py": SIXTY if n % 3 else RIGHT,
            "answers.md": ANSWER.replace("NUMBER", str(n)),
            "figure.png": picture,
        }
        room.hand_in({f"s{n:04}/{name}": data for name, data in files.items()})
    # The first four fifths are marked already.
    done = "".join(f"s{n:04},3\n" for n in range(students * 4 // 5))
    room.grade(marks=f"student,why\n{done}")
    return room.out


def cpu_ms(processes):
    return 1000 * sum(sum(process.cpu_times()[:2]) for process in processes)


def measure(out):
    with marking(out) as (url, server), new_context() as context:
        page = context.new_page()
        page.goto(url)
        page.wait_for_selector("#status:not([data-pending])")
        press(page, "1")
        ours, everything = [psutil.Process(server.pid)], psutil.Process().children(recursive=True)
        before = cpu_ms(ours), cpu_ms(everything)
        waits = [page.evaluate(STEP) for _ in range(STEPS)]
        own, whole = (cpu_ms(ours) - before[0]) / STEPS, (cpu_ms(everything) - before[1]) / STEPS
    median, slow = statistics.median(waits), statistics.quantiles(waits, n=20)[-1]
    print(
        f"median {median:.0f} ms, or {median / GOAL_MS:.2f} of the goal; 95% within {slow:.0f} ms"
    )
    print(f"CPU for a step: {own:.0f} ms in the server, and {whole:.0f} ms with the browser")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(graded_class(Path(folder), 1000))
