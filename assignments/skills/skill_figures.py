"""The figures and the animation of the skills experiment."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import studies
from agent import CURVE_POINTS, Agent, seeded
from lifelong import StepLog
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from PIL import Image, ImageDraw, ImageFont
from skill_module import NAMES

from rlgrade_envs.blockworld import Action, BlockWorld
from rlgrade_tools import plots

Runs = Mapping[str, Sequence[studies.Run]]
Tables = Mapping[str, Mapping[str, float]]

LABELS = {
    "flat": "flat double DQN",
    "array": "array of skills",
    "distilled": "distilled network",
    "one_skill": "controller with one skill",
    "frozen": "frozen skills",
    "learning": "learning skills",
}
GREY = "#888888"
CAPTION_HEIGHT = 60


def curves(panel: Axes, runs: Runs, field: str, title: str) -> None:
    """Draw one field of the scores against the steps spent."""
    steps = np.linspace(0, studies.BUDGET / 1000, CURVE_POINTS + 1)
    for name, seeds in runs.items():
        values = [[getattr(score, field) for score in run.curve] for run in seeds]
        plots.band(panel, steps, values, LABELS[name])
    panel.set(title=title, xlabel="thousands of primitive steps")
    percentages(panel)


def percentages(panel: Axes) -> None:
    panel.set_ylim(-0.03, 1.03)
    panel.yaxis.set_major_formatter(PercentFormatter(1))


def three_rooms(runs: Runs, skill_cost: int, lesson_cost: int, path: Path) -> None:
    figure, (left, right) = plots.panels(1, 2)
    curves(left, runs, "success", "Three rooms: episodes solved")
    curves(right, runs, "skill_share", "Decisions that start a skill")
    left.legend(frameon=False, loc="center right")
    figure.supxlabel(
        f"Not on the axis: {skill_cost:,} steps to train the skills, "
        f"and {lesson_cost:,} more to distil them.",
        fontsize="medium",
    )
    plots.save(figure, path)


def two_rooms(runs: Runs, alone: float, skill_cost: int, path: Path) -> None:
    figure, (panel,) = plots.panels(size=(5.6, 3.9))
    curves(panel, runs, "success", "Two rooms: episodes solved")
    panel.axhline(alone, color=GREY, linestyle="--", label="the skill alone")
    panel.legend(
        frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=3, fontsize="small"
    )
    figure.supxlabel(
        f"Not on the axis: {skill_cost:,} steps to train the skill.", fontsize="medium"
    )
    plots.save(figure, path)


def lifelong(runs: Runs, alone: Tables, addition: studies.Addition, path: Path) -> None:
    figure, (left, middle, right) = plots.panels(1, 3, size=(4.4, 3.8), width_ratios=(4, 4, 5))
    curves(left, runs, "success", "Left and right swapped: the whole agent")
    left.set_ylabel("episodes solved")
    left.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2)
    bars(middle, alone, "The same: each skill alone, first seed")
    added = {
        "before": addition.before,
        "after, with rehearsal": addition.after,
        "after, without": addition.without_rehearsal,
    }
    bars(right, added, f"Adding the {NAMES[-1]} skill (whole agent: two rooms)")
    plots.save(figure, path)


def bars(panel: Axes, tables: Tables, title: str) -> None:
    """Draw a group of bars for each key of the last table, with a bar from each table."""
    keys, width = list([*tables.values()][-1]), 0.8 / len(tables)
    for number, (name, table) in enumerate(tables.items()):
        places = np.arange(len(keys)) - 0.4 + (number + 0.5) * width
        panel.bar(places, [table.get(key, 0) for key in keys], width, label=name)
    panel.set_xticks(range(len(keys)), [key.replace("_", "\n") for key in keys])
    panel.set_title(title)
    panel.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=len(tables))
    percentages(panel)


def episode(agent: Agent, seed: int, path: Path) -> None:
    """Animate one greedy episode in three rooms, with the active choice named under the map."""
    log = StepLog(seeded("three_rooms", seed))
    played = agent.play(log, np.random.default_rng(seed))
    choices = [each.action for each in played for _ in range(each.duration)]

    # A second world with the same seed goes through the same episode.
    stage = seeded("three_rooms", seed, "rgb_array")
    stage.reset()
    frames = []
    for number, (choice, step) in enumerate(zip(choices, log.steps, strict=True), 1):
        action = Action(step.action).name.lower().replace("_", " ")
        frames.append(frame(stage, choice, f"step {number}: {action}"))
        stage.step(step.action)
    ending = "solved" if played[-1].terminated else "out of time"
    frames.append(frame(stage, None, f"{ending}: {len(choices)} steps, {len(played)} decisions"))
    pauses = [280] * len(choices) + [2000]
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=pauses, loop=0)


def frame(stage: BlockWorld, choice: int | None, caption: str) -> Image.Image:
    """Draw the map over a row of the controller's choices, with the active one filled in."""
    world = Image.fromarray(stage.render())
    picture = Image.new("RGB", (world.width, world.height + CAPTION_HEIGHT), "white")
    picture.paste(world)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(15)
    names = ["primitive", *NAMES]
    active = None if choice is None else max(choice - len(Action) + 1, 0)
    width, top = world.width / len(names), world.height + 6
    for place, name in enumerate(names):
        fill, ink = (plots.COLOURS[0], "white") if place == active else ("#eeeeee", "#666666")
        pen.rounded_rectangle((place * width + 4, top, (place + 1) * width - 4, top + 26), 6, fill)
        pen.text(((place + 0.5) * width, top + 13), name.replace("_", " "), ink, font, "mm")
    pen.text((world.width / 2, top + 41), caption, "black", font, "mm")
    return picture
