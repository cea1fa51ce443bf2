"""The lab's Python side: it runs the student's file on Gymnasium's cart-pole for the page.

A model goes in and out of each call as the bytes of its file. So an error, or the end of the
worker, never leaves one half updated.
"""

import importlib
import io
import linecache
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from gymnasium.envs.classic_control.cartpole import CartPoleEnv
from numpy.typing import NDArray

from rlgrade_tools import model_file
from rlgrade_tools.cartpole import BatchRecorder, make_envs, make_policy
from rlgrade_tools.lab.problems import Refusal, explain
from rlgrade_tools.model_file import Model, ModelFileError
from rlgrade_tools.network import Adam, Network

Reply = dict[str, Any]

SETTINGS = ("iterations", "games", "max_steps", "gamma", "learning_rate")
QUANTILES = (0.0, 0.25, 0.75, 1.0)
DRAWN_GAMES = 32
PUSH = 0.6  # radians a second, added to the pole's turning speed


class Session:
    """Answers the page's requests with the code in `main`. `seed` makes it repeatable."""

    def __init__(self, main: str, seed: int | None = None) -> None:
        self._main = Path(main)
        self._rng = np.random.default_rng(seed)
        self._code = ModuleType(self._main.stem)
        self._trial: Trial

    def answer(self, method: str, options: Mapping[str, Any]) -> Reply:
        """Call a method, and return its `result` or the `problem` that stopped it."""
        try:
            return {"result": getattr(self, method)(**options)}
        except (Exception, SystemExit) as error:
            return {"problem": asdict(explain(error, self._files()))}

    def load(self, source: bytes | None = None) -> None:
        """Import the student's file afresh, or `source` in its place."""
        if source is not None:
            self._main.write_bytes(source)
        for path in self._files():
            sys.modules.pop(path.stem, None)
        importlib.invalidate_caches()
        linecache.clearcache()
        self._code = importlib.import_module(self._main.stem)

    def create(self, hidden: Sequence[int]) -> Reply:
        """Return a new, untrained model."""
        return _pack(Model(make_policy(hidden, self._rng), None, {}))

    def describe(self, file: bytes) -> Reply:
        """Return the model in an imported file."""
        return _pack(_unpack(file))

    def iterate(self, file: bytes, settings: Mapping[str, Any], draw: bool) -> Reply:
        """Train for one iteration. Return the new model, its steps, and some games to draw."""
        model = _unpack(file)
        optimizer = model.optimizer or Adam(model.network)
        optimizer.learning_rate = settings["learning_rate"]
        updates = optimizer.steps
        seed = int(self._rng.integers(2**62))
        envs = BatchRecorder(make_envs(settings["games"], settings["max_steps"], seed))

        self._function("train")(model.network, optimizer, envs, self._rng, 1, settings["gamma"])

        if not envs.finished():
            raise Refusal("train returned before every game of the batch had ended.")
        if optimizer.steps == updates:
            raise Refusal("train never called step on the optimizer that it was given.")
        lengths = envs.lengths()
        # The same as np.quantile, whose first call spends long on imports in a browser.
        spread = np.interp(QUANTILES, np.linspace(0, 1, len(lengths)), np.sort(lengths))
        extras = {
            **model.extras,
            "lab_curve": np.vstack([_curve(model), [lengths.mean(), *spread]]),
            "lab_settings": np.array([settings[name] for name in SETTINGS], dtype=float),
        }
        return {
            "model": _pack(Model(model.network, optimizer, extras)),
            "steps": int(lengths.sum()),
            "games": _poses(envs) if draw else [],
        }

    def begin_test(self, file: bytes) -> Reply:
        """Start a game that has no step limit."""
        self._trial = Trial(_unpack(file).network, self._choose, int(self._rng.integers(2**62)))
        return self._trial.step(push=0)

    def step_test(self, push: int) -> Reply:
        """Advance that game, after pushing the pole left (-1) or right (1), or not at all (0)."""
        return self._trial.step(push)

    def _choose(self, network: Network, observations: Any) -> int:
        probabilities = self._function("action_probabilities")(network, observations)
        actions = self._function("sample_actions")(probabilities, self._rng)
        if np.shape(actions) != (1,) or actions[0] not in (0, 1):
            raise Refusal(f"For one row, sample_actions should return [0] or [1], not {actions!r}.")
        return int(actions[0])

    def _function(self, name: str) -> Callable[..., Any]:
        if not hasattr(self._code, name):
            raise Refusal(f"{self._main.name} has no function {name}.")
        return getattr(self._code, name)

    def _files(self) -> list[Path]:
        return list(self._main.parent.glob("*.py"))


class Trial:
    """One game of a network, whose actions `choose` picks."""

    def __init__(self, network: Network, choose: Callable[[Network, Any], int], seed: int) -> None:
        self._network, self._choose = network, choose
        self._env: Any = CartPoleEnv()
        self._env.reset(seed=seed)
        self._steps = 0

    def step(self, push: int) -> Reply:
        """Return the cart's pose after one more step, and why the game ended if it did."""
        self._env.state = self._env.state + np.array([0, 0, 0, push * PUSH])
        action = self._choose(self._network, self._env.state[None].astype(np.float32))
        observation, _, terminated, _, _ = self._env.step(action)
        position, _, angle, _ = observation.tolist()
        self._steps += 1
        ending = ""
        if terminated:
            off_track = abs(position) > self._env.x_threshold
            ending = "The cart left the track" if off_track else "The pole fell"
        return {"pose": [position, angle, action], "steps": self._steps, "ending": ending}


def _poses(envs: BatchRecorder) -> list[list[list[float]]]:
    seen = np.array(envs.observations[:-1])
    poses = np.stack([seen[..., 0], seen[..., 2], np.array(envs.actions)], axis=-1)
    return [poses[:n, game].tolist() for game, n in enumerate(envs.lengths()[:DRAWN_GAMES])]


def _curve(model: Model) -> NDArray[Any]:
    return model.extras.get("lab_curve", np.zeros((0, 1 + len(QUANTILES))))


def _unpack(file: bytes) -> Model:
    try:
        model = model_file.load(io.BytesIO(file))
    except ModelFileError as error:
        raise Refusal(f"The file cannot be used: {error}.") from error
    inputs, *_, outputs = model.network.sizes
    if (inputs, outputs) != (4, 2):
        raise Refusal(
            f"That network has {inputs} inputs and {outputs} outputs; cart-pole needs 4 and 2."
        )
    curve, settings = _curve(model), model.extras.get("lab_settings", np.zeros(len(SETTINGS)))
    shaped = curve.shape[1:] == (1 + len(QUANTILES),) and settings.shape == (len(SETTINGS),)
    if not (shaped and _moderate(curve) and _moderate(settings)):
        raise Refusal("The file cannot be used: its learning curve or its settings are damaged.")
    return model


def _moderate(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "if" and bool(((array >= 0) & (array < 1e9)).all())


def _pack(model: Model) -> Reply:
    file = io.BytesIO()
    model_file.save(file, model.network, model.optimizer, model.extras)
    settings = model.extras.get("lab_settings", np.zeros(0)).tolist()
    return {
        "file": file.getvalue(),
        "hidden": list(model.network.sizes[1:-1]),
        "curve": _curve(model).tolist(),
        "settings": dict(zip(SETTINGS, settings, strict=False)),
    }
