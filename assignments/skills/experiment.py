"""Train flat and hierarchical agents in BlockWorld with your code, and draw what they learn."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import skill_figures
import skill_module
import studies
from agent import solo_success
from tqdm import tqdm

SEEDS = 3  # for three rooms
SIDE_SEEDS = 2  # for two rooms and the swapped turns


def run(student: Any, out: Path) -> dict[str, Any]:
    """Run the four studies, write the figures to `out`, and return the results."""
    rng = np.random.default_rng(0)
    networks, skill_cost = skill_module.load()
    array = skill_module.array_skills(networks)
    three, two, swapped = (defaultdict[str, list[studies.Run]](list) for _ in range(3))

    with tqdm(
        total=2 + 3 * SEEDS + 3 * SIDE_SEEDS, desc="distilling", unit="run", disable=None
    ) as bar:
        lessons, trunk = skill_module.distil_all(student, networks, rng)
        distilled = skill_module.distilled_skills(list(networks), trunk)
        bar.update()
        bar.set_description("three rooms")
        for name, skills in [("flat", []), ("array", array), ("distilled", distilled)] * SEEDS:
            three[name].append(studies.learn(student, skills, "three_rooms", rng))
            bar.update()
        bar.set_description("two rooms")
        for name, skills in [("flat", []), ("one_skill", array[:1])] * SIDE_SEEDS:
            two[name].append(studies.learn(student, skills, "two_rooms", rng))
            bar.update()
        bar.set_description("swapped turns")
        for trained in three["array"][:SIDE_SEEDS]:
            for name, adapted in studies.swapped_turns(trained.agent, networks, rng).items():
                swapped[name].append(adapted)
            bar.update()
        bar.set_description("adding a skill")
        addition = studies.added_skill(student, lessons, rng)
        bar.update()

    seed = studies.fresh_seed(rng)
    alone = solo_success(student, array[0], "two_rooms", studies.TEST_EPISODES, seed)
    swapped_alone = {
        name: studies.own_rooms(student, seeds[0].agent.skills, seed, swapped=True)
        for name, seeds in swapped.items()
    }
    lesson_cost = sum(len(lesson.states) for lesson in lessons.values())
    skill_figures.three_rooms(three, skill_cost, lesson_cost, out / "three_rooms.png")
    skill_figures.two_rooms(two, alone, skill_cost // len(networks), out / "two_rooms.png")
    skill_figures.lifelong(swapped, swapped_alone, addition, out / "lifelong.png")
    skill_figures.episode(three["array"][0].agent, seed, out / "episode.gif")

    results: dict[str, Any] = {
        "three_rooms_success": mean(three, "success"),
        "three_rooms_skill_share": mean(three, "skill_share"),
        "two_rooms_success": mean(two, "success") | {"skill_alone": alone},
        "swapped_turns_success": mean(swapped, "success"),
        "swapped_turns_steps": mean(swapped, "steps"),
        "frozen_skill_success": swapped_alone["frozen"],
        "learning_skill_success": swapped_alone["learning"],
        "array_skill_success": studies.own_rooms(student, array, seed),
        "distilled_skill_success": studies.own_rooms(student, distilled, seed),
        "before_adding": addition.before,
        "after_adding": addition.after,
        "after_adding_without_rehearsal": addition.without_rehearsal,
        "primitive_steps": {
            "each_learner": studies.BUDGET,
            "training_skills": skill_cost,
            "distilling": lesson_cost,
        },
    }
    for title, row in results.items():
        print(
            f"{title}: " + ", ".join(f"{name} {round(value, 3):,}" for name, value in row.items())
        )
    return results


def mean(runs: dict[str, list[studies.Run]], field: str) -> dict[str, float]:
    """Average one field of the final scores over seeds."""
    return {
        name: float(np.mean([getattr(each.final, field) for each in seeds]))
        for name, seeds in runs.items()
    }
