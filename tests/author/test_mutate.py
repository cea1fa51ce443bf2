"""`verify --mutate` finds wrong code that the checks let pass, and only that."""

from rlgrade.author.mutate import find_holes
from toy import SEED, make_course

REFERENCE = '''
def size(values):
    """Return the sum of the absolute values."""
    ### BEGIN SOLUTION
    return abs(values).sum()
    ### END SOLUTION
'''
CHECK = '''
@pytest.mark.points(1)
def test_size(student, rng):
    """Adds up."""
    values = {}
    expect_close(student.size(values), np.abs(values).sum())
'''
POSITIVE = "rng.uniform(1, 5, 4)"


def holes(root, hidden):
    assignment = make_course(root, REFERENCE, {"size": (1, [])}, "", CHECK.format(hidden))
    return "\n".join(find_holes(assignment, [SEED], 25, jobs=1).misses)


def test_a_missing_case_is_shown_with_the_edit_and_an_input(tmp_path):
    found = holes(tmp_path, POSITIVE)
    assert "`return abs(values).sum()` → `return values.sum()`" in found
    assert "values = [-" in found


def test_an_input_outside_the_contract_is_no_hole(tmp_path):
    (tmp_path / "solutions/toy").mkdir(parents=True)
    (tmp_path / "solutions/toy/contracts.py").write_text("size = lambda values: values.min() > 0")
    assert holes(tmp_path, POSITIVE) == ""


def test_a_case_that_only_some_seeds_make_is_a_hole(tmp_path):
    # From 0 to 1 under this seed, and so not varied. Negative under about half of all seeds.
    assert "with the course seed" in holes(tmp_path, "-np.sign(rng.normal()) * rng.random(4)")


def test_a_sample_of_the_courses_own_mutants_finds_no_hole(planning):
    outcome = find_holes(planning.course.assignment("dqn"), [SEED], 12, 1, "reference")
    assert outcome.misses == () and outcome.summary.startswith("72 mutants")
