import numpy as np
import pytest

from assignment_files import load

reference = load("solutions/pullup/pullup.py")
cases = load("solutions/pullup/cases.py")


@pytest.mark.parametrize(("precision", "within"), [(np.float64, 1e-9), (np.float32, 1e-3)])
def test_examined_gymnasts_reveal_every_parameter_and_their_returns(precision, within):
    rng = np.random.default_rng(0)
    envs, parameters = cases.Examined(200, rng), rng.normal(size=(200, 16))

    def policy(seen):
        return reference.act(parameters, seen).astype(precision)

    returns = reference.rollout_returns(envs, policy, 1.0)
    revealed = cases.parameters_behind(envs, np.array(envs.actions))
    assert revealed == pytest.approx(parameters, abs=within)
    assert returns == pytest.approx(envs.paid[0])
    # No rounding may change which samples are the elites.
    assert np.diff(np.sort(returns)).min() > 0.3


def test_hurried_gymnasts_run_out_of_time_in_every_episode():
    envs = cases.hurried_gymnasts(2, np.random.default_rng(0))
    for _ in range(2):
        envs.reset()
        truncated = [envs.step(np.zeros((2, 4)))[3].all() for _ in range(cases.SEARCH_STEPS)]
        assert truncated.index(True) == cases.SEARCH_STEPS - 1
