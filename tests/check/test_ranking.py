from rlgrade.check.ranking import leaders
from rlgrade.results import CheckResult, QuestionResult, Result, Status


def result(hidden=False, **passed):
    """Each question has the points of its passed public checks, and one hidden check."""
    questions = []
    for name, points in passed.items():
        checks = [CheckResult("public", "", False, each, True) for each in points]
        checks += [CheckResult("failed", "", False, 7, False), CheckResult("", "", True, 9, hidden)]
        questions.append(QuestionResult(name, tuple(checks)))
    return Result("", Status.OK, questions=tuple(questions))


def test_a_leader_is_at_least_as_good_on_every_question():
    draft, final, other = result(a=[1], b=[]), result(a=[1], b=[2]), result(a=[], b=[2, 5])
    assert leaders({"draft": draft, "final": final}) == ["final"]
    assert leaders({"draft": draft, "final": final, "other": other}) == []
    assert leaders({}) == []


def test_hidden_checks_and_rounding_break_no_tie():
    assert leaders({1: result(a=[0.3]), 2: result(a=[0.1, 0.2], hidden=True)}) == [1, 2]


def test_a_version_that_could_not_be_run_has_no_points():
    unread = Result("", Status.UNREADABLE)
    assert leaders({"unread": unread, "work": result(a=[1])}) == ["work"]
    assert leaders({"unread": unread, "blank": result(a=[])}) == ["unread", "blank"]
