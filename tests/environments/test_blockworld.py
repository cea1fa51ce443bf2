"""BlockWorld's rules, view and drawing."""

import copy
from collections import deque

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from rlgrade_envs.blockworld import DOMAINS, Action, BlockWorld, Tile
from rlgrade_envs.blockworld.drawing import INDIGO, PIXELS


def staged(domain, cell, heading, tiles=(), has_block=False):
    """Return a world whose first room is bare but for `tiles`."""
    env = BlockWorld(domain, render_mode="ansi")
    env.reset(seed=0)
    room = env.scene.rooms[0]
    room[:] = Tile.WALL
    room[1:-1, 1:-1] = Tile.FLOOR
    for place, tile in dict(tiles).items():
        room[place] = tile
    env.scene.cell, env.scene.heading, env.scene.has_block = cell, heading, has_block
    return env


def look(env):
    return env.step(Action.PICK_UP)[0]


def shortest_solution(env):
    """Search breadth first, and return the number of steps or None."""
    frontier, met = deque([(env.scene, 0)]), set()
    while frontier:
        scene, steps = frontier.popleft()
        for action in Action:
            env.scene = copy.copy(scene)
            env.scene.rooms = [room.copy() for room in scene.rooms]
            env._steps_left = 2
            if env.step(action)[2]:
                return steps + 1
            now = env.scene
            key = now.room, now.cell, now.heading, now.rooms[now.room].tobytes()
            if key not in met:
                met.add(key)
                frontier.append((now, steps + 1))
    return None


@pytest.mark.parametrize("domain", DOMAINS)
def test_passes_gymnasiums_checker(domain):
    check_env(gymnasium.make("rlgrade/BlockWorld-v0", domain=domain).unwrapped)


@pytest.mark.parametrize("domain", DOMAINS)
def test_every_start_can_be_solved_with_time_to_spare(domain):
    env = BlockWorld(domain)
    for seed in range(12):
        env.reset(seed=seed)
        assert shortest_solution(env) <= 0.6 * env.domain.max_steps


@pytest.mark.parametrize(
    ("domain", "limit"), [("break", 30), ("two_rooms", 60), ("three_rooms", 100)]
)
def test_time_limit(domain, limit):
    env = BlockWorld(domain)
    env.reset(seed=0)
    endings = [env.step(Action.LEFT)[1:4] for _ in range(limit)]
    assert endings == [(-0.1, False, False)] * (limit - 1) + [(-0.1, False, True)]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(Action.LEFT)


def test_solving_on_the_last_step_is_not_truncation():
    env = staged("navigate", (3, 5), 1, {(3, 6): Tile.EXIT})
    for _ in range(29):
        env.step(Action.PLACE)
    assert env.step(Action.FORWARD)[1:] == (1.0, True, False, {"event": "exit"})


def test_the_door_needs_a_block_and_leads_on():
    env = staged("three_rooms", (2, 5), 1, {(2, 6): Tile.DOOR, (1, 5): Tile.BLOCK})
    names = "BREAK FORWARD LEFT PICK_UP RIGHT PLACE BREAK FORWARD"
    steps = [env.step(Action[name]) for name in names.split()]
    assert [step[4]["event"] for step in steps] == ["", "", "", "pick_up", "", "", "break", "exit"]
    assert not any(step[2] for step in steps)
    assert (env.scene.room, env.scene.cell) == (1, (2, 1))
    assert list(steps[-1][0][-4:]) == [0, 1, 0, 1]


def test_only_the_last_rooms_exit_solves_two_rooms():
    env = staged("two_rooms", (3, 5), 1, {(3, 6): Tile.EXIT})
    assert env.step(Action.FORWARD)[1:] == (-0.1, False, False, {"event": "exit"})


def test_placing_uses_up_the_block():
    env = staged("place", (3, 3), 2, {(4, 3): Tile.PAD}, has_block=True)
    assert env.step(Action.PLACE)[1:3] == (1.0, True)
    assert env.render().splitlines()[3:] == [
        "#..v..#",
        "#..B..#",
        "#.....#",
        "#######",
        "empty-handed",
    ]


@pytest.mark.parametrize(("heading", "pad"), [(0, (1, 4)), (1, (4, 5)), (2, (5, 2)), (3, (2, 1))])
def test_the_view_turns_with_the_agent(heading, pad):
    view = look(staged("place", (3, 3), heading, {pad: Tile.PAD}))[:175].reshape(5, 7, 5)
    assert np.argwhere(view[:, :, 4]).tolist() == [[2, 4]]  # two ahead, one to the right
    assert view[3, :, 0].all()
    assert not view[4].any()


def test_nothing_behind_or_next_door_is_seen():
    bare, furnished = staged("three_rooms", (3, 5), 1), staged("three_rooms", (3, 5), 1)
    furnished.scene.rooms[0][3, 4] = Tile.BLOCK
    furnished.scene.rooms[1][:] = Tile.PAD
    assert np.array_equal(look(bare), look(furnished))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.sampled_from(list(DOMAINS)),
    st.integers(0, 2**32),
    st.lists(st.sampled_from(Action), min_size=29, max_size=29),
)
def test_play_is_repeatable_and_conserves_blocks(domain, seed, actions):
    def blocks():
        return env.scene.has_block + sum((room == Tile.BLOCK).sum() for room in env.scene.rooms)

    env, twin = BlockWorld(domain), BlockWorld(domain)
    assert np.array_equal(env.reset(seed=seed)[0], twin.reset(seed=seed)[0])
    at_first = blocks()
    for action in actions:
        observation, _, solved, _, _ = env.step(action)
        assert np.array_equal(observation, twin.step(action)[0])
        assert observation in env.observation_space
        assert blocks() == at_first
        if solved:
            break
        assert env.scene.rooms[env.scene.room][env.scene.cell] == Tile.FLOOR


def test_the_image_shows_the_agent_where_it_is():
    env = BlockWorld("three_rooms", render_mode="rgb_array")
    env.reset(seed=1)
    env.scene.room, env.scene.cell = 2, (4, 2)
    image = env.render()
    assert image.shape == (7 * PIXELS, 19 * PIXELS, 3)
    cells = np.argwhere((image == INDIGO).all(axis=2)) // PIXELS
    assert np.unique(cells, axis=0).tolist() == [[4, 14]]


def test_bad_input_is_named():
    with pytest.raises(ValueError, match=r"unknown domain 'cave'.*three_rooms"):
        BlockWorld("cave")
    with pytest.raises(ValueError, match="render mode 'human'"):
        BlockWorld(render_mode="human")
    env = BlockWorld(render_mode="ansi")
    for too_soon in (env.render, lambda: env.step(0)):
        with pytest.raises(gymnasium.error.ResetNeeded):
            too_soon()
    env.reset(seed=0)
    for action in (-1, 6, 0.5):
        with pytest.raises(ValueError, match="not one of 0 to 5"):
            env.step(action)


@pytest.mark.parametrize("domain", [name for name in DOMAINS if name.startswith("swapped_")])
def test_a_swapped_domain_differs_only_in_its_turns(domain):
    swapped, usual = BlockWorld(domain), BlockWorld(domain.removeprefix("swapped_"))
    assert np.array_equal(swapped.reset(seed=1)[0], usual.reset(seed=1)[0])
    other = {Action.LEFT: Action.RIGHT, Action.RIGHT: Action.LEFT}
    for action in [*Action, Action.LEFT, Action.FORWARD, Action.RIGHT, Action.RIGHT]:
        np.testing.assert_equal(swapped.step(action), usual.step(other.get(action, action)))
