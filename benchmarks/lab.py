"""The lab in Chromium: time until ready, training speed, and the page's longest pause.

It trains the reference at the size of the TensorFlow.js example: 128 hidden units and 20 games.
CPU seconds are of the whole browser, so they bound what an idle machine would take.

Run from the repository: python benchmarks/lab.py [SCREENSHOT.png]
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import lab_driver as lab

GAMES = 20
RUNS = {
    "the example's defaults": {"iterations": 20, "gamma": 0.95, "learning_rate": 0.05},
    "a run that learns": {"iterations": 40, "gamma": 0.99, "learning_rate": 0.01},
}

WATCH_PAUSES = """
window.longest = 0;
new PerformanceObserver((list) => {
  for (const task of list.getEntries()) longest = Math.max(longest, task.duration);
}).observe({ type: "longtask" });
"""


def browser_seconds() -> float:
    children = psutil.Process().children(recursive=True)
    return sum(sum(each.cpu_times()[:2]) for each in children if "chrom" in each.name())


@contextmanager
def timed(label: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), browser_seconds()
    yield
    wall, cpu = time.perf_counter() - wall, browser_seconds() - cpu
    print(f"{label}: {wall:.1f} s, {cpu:.1f} CPU s")


def screenshot(page: Any, path: str) -> None:
    page.click("#test")
    page.wait_for_function("() => +document.getElementById('figure-test').textContent > 100")
    page.keyboard.press("ArrowRight", delay=60)
    page.screenshot(path=path, clip={"x": 0, "y": 0, "width": 1200, "height": 862})


def main() -> None:
    print(f"load average {psutil.getloadavg()[0]:.1f}")
    with lab.serving(lab.COURSE, "--solution") as url, lab.new_context() as context:
        page = context.new_page()
        page.add_init_script(WATCH_PAUSES)
        with timed("ready"):
            page.goto(url)
            lab.wait_for_python(page)
        for name, settings in RUNS.items():
            lab.create(page, name.capitalize(), "128")
            with timed(name):
                lab.train(page, games=GAMES, max_steps=500, **settings)
            speed, mean = lab.figure(page, "speed"), lab.figure(page, "mean")
            curve = lab.stored(page)[name.capitalize()]["curve"]
            steps = round(GAMES * sum(row[0] for row in curve))
            print(f"  {steps:,} steps at {speed:,} a second; the last batch averaged {mean} steps")
        print(f"longest task on the page's thread: {page.evaluate('longest'):.0f} ms (0: under 50)")
        if len(sys.argv) > 1:
            screenshot(page, sys.argv[1])


if __name__ == "__main__":
    main()
