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
from types import FrameType, ModuleType
from typing import Any

import numpy as np
from gymnasium.envs.classic_control.cartpole import CartPoleEnv
from numpy.typing import NDArray

from rlgrade_tools import model_file
from rlgrade_tools.cartpole import BatchRecorder, make_envs, make_policy
from rlgrade_tools.lab.guards import GuardedAdam, GuardedEnvs, Guards
from rlgrade_tools.lab.problems import Refusal, StudentFiles
from rlgrade_tools.lab.sampler import Sampler
from rlgrade_tools.model_file import Model, ModelFileError
from rlgrade_tools.network import Adam, Network

Reply = dict[str, Any]

SETTINGS = ("iterations", "games", "max_steps", "gamma", "learning_rate")
QUANTILES = (0.0, 0.25, 0.75, 1.0)
DRAWN_GAMES = 32
PUSH = 0.6  # radians a second, added to the pole's turning speed
MODULE = "student_code"
SPARE_BYTES = 8 * 2**20


class Session:
    """Answers the page's requests. `seed` makes it repeatable."""

    def __init__(self, seed: int | None = None) -> None:
        self._rng = np.random.default_rng(seed)
        self._code = ModuleType("unloaded")
        self._files = StudentFiles()
        self._sampler = Sampler(())
        self._trial: Trial
        # Given up when memory runs out, so that there is enough to say where it did.
        self._spare = bytes(SPARE_BYTES)

    def answer(self, method: str, options: Mapping[str, Any]) -> Reply:
        """Call a method, and return its `result` or the `problem` that stopped it.

        `broken` asks for a new Python, since the student's code may hold all the memory.
        """
        self._sampler = Sampler(self._files.paths)
        try:
            return {"result": getattr(self, method)(**options)}
        except MemoryError as error:
            self._spare = b""
            return {"problem": asdict(self._files.explain(error)), "broken": True}
        except BaseException as error:
            return {"problem": asdict(self._files.explain(error))}

    def whereabouts(self, running: FrameType) -> Reply:
        """Return where the present call is held up, as a problem that has no words yet."""
        return asdict(self._files.problem("", "", self._sampler.sample(running)))

    def load(self, main: str, provided: Sequence[str] = (), notebook: bool = False) -> None:
        """Run the student's file afresh, and the `provided` files that it imports."""
        self._files = StudentFiles({main, *provided}, notebook)
        self._sampler = Sampler(self._files.paths)
        for path in provided:
            sys.modules.pop(Path(path).stem, None)
        importlib.invalidate_caches()
        linecache.clearcache()
        # The file may have any name, such as "random.py" or "final (2).py".
        self._code = sys.modules[MODULE] = ModuleType(MODULE)
        self._code.__file__ = main
        exec(compile(Path(main).read_bytes(), main, "exec"), vars(self._code))
        Guards(self._files.paths).install(self._code)

    def create(self, hidden: Sequence[int]) -> Reply:
        """Return a new, untrained model."""
        return _pack(Model(make_policy(hidden, self._rng), None, {}))

    def describe(self, file: bytes) -> Reply:
        """Return the model in an imported file."""
        return _pack(_unpack(file))

    def iterate(self, file: bytes, settings: Mapping[str, Any], draw: bool) -> Reply:
        """Train for one iteration. Return the new model, its steps, and some games to draw."""
        model = _unpack(file)
        optimizer = GuardedAdam.like(model.optimizer or Adam(model.network))
        optimizer.learning_rate = settings["learning_rate"]
        updates = optimizer.steps
        seed = int(self._rng.integers(2**62))
        envs = GuardedEnvs(make_envs(settings["games"], settings["max_steps"], seed))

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
        return int(actions[0])

    def _function(self, name: str) -> Callable[..., Any]:
        if not hasattr(self._code, name):
            file = "Your notebook" if self._files.notebook else Path(self._code.__file__ or "").name
            raise Refusal(f"{file} has no function {name}.")
        return getattr(self._code, name)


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
