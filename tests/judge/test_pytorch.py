"""Checks of PyTorch code, confined: docs/libraries.md."""

from importlib.util import find_spec

import pytest

from rlgrade.course import Course
from rlgrade.results import Reason
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool
from toy import job, make_course

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="needs torch")

REFERENCE = """
import torch

OWN = torch.Generator()


def td_loss(q, target):
    ### BEGIN SOLUTION
    return ((q - target.detach()) ** 2).mean()
    ### END SOLUTION


def draw():
    ### BEGIN SOLUTION
    return torch.rand(1).item(), torch.rand(1, generator=OWN).item()
    ### END SOLUTION


class Network(torch.nn.Module):
    def __init__(self):
        ### BEGIN SOLUTION
        super().__init__()
        self.layer = torch.nn.Linear(2, 3)
        ### END SOLUTION

    def forward(self, x):
        return self.layer(x)
"""
PUBLIC = '''
import torch
from rlgrade.judge import call_unchanged, expect_matches, gradients, tensor

@pytest.mark.points(1)
def test_value(student):
    """Tensors go in, and data comes back."""
    q = torch.tensor([1.0, 2.0], requires_grad=True)
    expect_close(call_unchanged(student, "td_loss", q, torch.tensor([0.0, 4.0])), 2.5)
    expect_matches(student.td_loss(q * 2, q), (q**2).mean())

@pytest.mark.points(1)
def test_gradient(student):
    """Only q gets a gradient."""
    found = gradients(student, student.td_loss, tensor([1.0, 2.0]), tensor([0.0, 4.0]))
    expect_matches(found, [np.array([1, -2]), np.zeros(2)])

def train(network):
    optimizer = torch.optim.Adam(network.parameters(), lr=0.5)
    network(torch.ones(2)).sum().backward()
    optimizer.step()

@pytest.mark.points(1, seconds=0.5)
def test_module(student):
    """A module is a handle, and its first step is cheap."""
    network, x = student.Network(), tensor([1.0, 2.0])
    weights = {"layer.weight": tensor(np.ones((3, 2))), "layer.bias": torch.zeros(3)}
    network.load_state_dict(weights)
    expect_matches(network(x), [3, 3, 3])
    by_weight, _ = gradients(student, lambda module, x: module(x), network, x)
    expect_matches(by_weight["layer.weight"], np.tile(x, (3, 1)))
    student.hold(train)(network)
    expect_matches(network.layer.bias, [-0.5] * 3)

@pytest.mark.points(1)
@pytest.mark.parametrize("number", [1, 2])
def test_draw(student, number):
    """Fails a draw that is a list, and tells it ({number})."""
    value = student.draw()
    assert isinstance(value, tuple), str(value)
'''
QUESTIONS = {"td_loss": (2, []), "draw": (2, []), "Network": (1, [])}


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    """Returns the checks that fail after one edit of the reference."""
    root = tmp_path_factory.mktemp("course")
    settings = make_course(root, REFERENCE, QUESTIONS, PUBLIC).public / "assignment.toml"
    settings.write_text('requires = ["torch"]\nmemory_mb = 200\n' + settings.read_text())

    def failures(old="", new=""):
        result = pool.grade(job(REFERENCE.replace(old, new)))
        assert result.questions, result.detail
        return [check for each in result.questions for check in each.checks if not check.passed]

    with Pool(Course(root).assignment("toy"), Sandbox("if possible"), 1) as pool:
        yield failures


def test_right_code_passes(failures):
    assert failures() == []


def test_a_missing_detach_shows_in_the_gradient(failures):
    assert [check.title for check in failures(".detach()", "")] == ["Only q gets a gradient"]


def test_a_tensor_that_is_changed_in_place_is_noticed(failures):
    reasons = [check.reason for check in failures("(q - target.detach())", "target.sub_(q)")]
    assert reasons[0] == Reason.CHANGED


def test_draws_repeat_in_a_regrade_and_differ_between_checks(failures):
    def draws():
        old = "torch.rand(1).item(), torch.rand(1, generator=OWN).item()"
        return [check.message.split("\n")[0] for check in failures(old, f"[{old}]")]

    first, second = draws()
    assert [first, second] == draws()
    assert all(a != b for a, b in zip(first.split(","), second.split(","), strict=True))


def test_the_assignment_sets_the_limit_on_memory(failures):
    assert not failures("return torch.rand", "torch.empty(2**25); return torch.rand")
    too_much = failures("return torch.rand", "torch.empty(2**26); return torch.rand")
    assert {check.reason for check in too_much} == {Reason.MEMORY}
