"""Which file is graded, and what is held for a person."""

import tracemalloc
import zipfile

import pytest

from classroom import FORTY, RIGHT, SIXTY, Classroom, StandIn, make_assignment, zipped
from rlgrade.grading.submission import Grading
from rlgrade.output.closing import closing_text
from rlgrade.results import Status
from toy import graded

SLOW = SIXTY + "# slow"
STUB = "def double(x):\n    pass\n\n\ndef square(x):\n    pass\n"


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    return make_assignment(tmp_path_factory.mktemp("course"))


@pytest.fixture
def room(tmp_path, assignment):
    return Classroom(tmp_path, assignment)


def uploaded(room):
    return {row["ID"]: row["Toy"] for row in room.rows("canvas.csv")[1:]}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"toy.py": SLOW}, "square ran out of time"),
        ({"toy.py": STUB, "hw.rar": "Rar!"}, "the work may be in hw.rar"),
        ({"toy.py": SIXTY, "hw.dat": b"7z\xbc\xaf\x27"}, "the work may be in hw.dat"),
        ({"toy.py": SIXTY, "final.py.lnk": "L"}, "the work may be in final.py.lnk"),
        ({"toy.py": STUB, "hw.docx": "PK"}, "the work may be in hw.docx"),
        ({"toy.py": SIXTY, "final.ipynb": "{"}, "final.ipynb is not valid JSON"),
        ({"toy.py": SIXTY, "final.py": RIGHT + "#" * 2**21}, "final.py is over 2 MB"),
        ({"toy.py": SIXTY, "final.py": STUB + "# slow"}, "in final.py: square ran out of time"),
        ({"a.py": SIXTY, "b.py": FORTY}, "a.py and b.py differ"),
        ({f"v{n}.py": RIGHT + "#" * n for n in range(13)}, "too many files could be the work"),
        ({"link.html": "<a href='my drive'>"}, "among the files handed in: link.html"),
        ({"toy.py": STUB, "a.txt": "https://example.com/my"}, "behind a link in a.txt"),
        ({"hw.zip": "cut short"}, "hw.zip cannot be read"),
    ],
)
def test_doubt_is_held_with_its_cause_and_is_in_no_upload(room, files, cause):
    room.hand_in({"ann_1_1_hw.zip": zipped(files), "bob_2_2_toy.py": SIXTY})
    text = closing_text(room.grade())
    assert cause in text.partition("Need a person")[2].partition("--accept")[0]
    assert cause in (room.out / "report.html").read_text()
    assert (room.column()["1"], uploaded(room)) == ("", {"2": "60"})
    assert "No score yet" in room.page("1")
    assert zipfile.ZipFile(room.out / "feedback.zip").namelist() == ["bob_2_2_toy.py"]


def test_full_marks_and_ordinary_extras_raise_no_doubt(room):
    extras = {"answers.md": "", "report.pdf": "%PDF", "out/plot.png": ""}
    room.hand_in({"ann.zip": zipped({"toy.py": RIGHT, "old.rar": "Rar!", "old.py": SLOW})})
    room.hand_in({"bob.zip": zipped({"toy.py": SIXTY, **extras}), "cy.py": STUB, "di.py": ""})
    assert not room.grade().held
    assert room.column() == {"ann": "100", "bob": "60", "cy": "0", "di": "0"}


def test_one_step_accepts_a_score_until_the_work_changes(room):
    room.hand_in({"ann_1_1_toy.py": SLOW, "bob_2_2_toy.py": SLOW, "cy_3_3_toy.rar": "Rar!"})
    room.grade()
    room.grade(None, accept=["ann"])
    assert "In doubt" not in room.page("1") and "In doubt" in room.page("2")
    assert (uploaded(room), room.asked) == ({"1": "60"}, [])
    outcome = room.grade(accept_all=True)
    assert "The checks gave no score to accept for: 3" in outcome.notes
    room.grade(again=True)
    assert uploaded(room) == {"1": "60", "2": "60"}
    room.grade_only({"ann_1_4_toy.py": SLOW + "er"})
    assert uploaded(room) == {"2": "60"}


def test_an_override_of_what_was_lost_settles_a_doubt(room):
    room.hand_in({"ann.py": SLOW, "bob.py": SLOW, "cy.py": SLOW})
    room.grade(marks="student,square override,double override,override\nann,40\nbob,,5\ncy,,,7\n")
    assert room.column() == {"ann": "100", "bob": "", "cy": "7"}


def test_a_file_that_matches_nobody_in_a_platforms_download_is_held(room):
    room.hand_in({"ann_1_1_toy.py": RIGHT, "bob_2_2_toy.py": RIGHT, "homework.py": RIGHT})
    assert [line.grade.student for line in room.grade().held] == ["homework"]


def test_the_best_version_is_graded_and_the_others_are_named(room):
    room.hand_in({"ann.zip": zipped({"toy.py": SIXTY, "old/b.py": STUB, "hw1_final.txt": RIGHT})})
    room.grade()
    assert room.column() == {"ann": "100"}
    assert "Graded: <code>hw1_final.txt" in room.page("ann")
    assert "Passed over: <code>toy.py</code>, <code>old/b.py" in room.page("ann")
    assert "passed over for <code>hw1_final.txt" in (room.out / "report.html").read_text()


def test_guesses_that_only_hidden_checks_tell_apart_go_to_a_person(planning, planning_pool):
    right = planning.reference["vi_and_pi.py"]
    guess = right.replace("new_V[s] = max(q)", "new_V[s] = max(-1e9, *q)")
    result = graded(planning, planning_pool, {"a.py": guess.encode(), "b.py": right.encode()})
    assert (result.status, result.graded) == (Status.AMBIGUOUS, ("a.py",))
    result = graded(
        planning, planning_pool, {"a.py": right.encode(), "b.py": b"\n" + right.encode()}
    )
    assert (result.total, result.held, result.passed_over) == (100, False, ("b.py",))


def test_a_document_under_the_stubs_name_is_held(planning, planning_pool):
    result = graded(planning, planning_pool, {"vi_and_pi.py": rb"{\rtf1\ansi def bellman_backup}"})
    assert result.doubts == ("vi_and_pi.py defines no question, and may not be Python",)


def test_emailed_work_with_no_time_is_held_under_a_deadline(room):
    roster = "Identifier,Full name,Last modified (submission)\nParticipant 1,A B,2027-01-01 10:00\n"
    policy = 'deadline = 2027-01-02T00:00:00Z\npenalty = "10%"\nper = "once"'
    room.grade_only({"A B_1_assignsubmission_file/toy.py": FORTY}, roster=roster, policy=policy)
    (held,) = room.grade_only({"A B.py": RIGHT}, "email").held
    assert "nothing says when it came in" in held.grade.doubts[0]
    room.grade(None, marks="student,submitted\n1,2027-01-03 09:00\n")
    assert room.column() == {"1": "90"}


def test_a_download_that_may_be_older_than_an_emailed_file_is_held(room):
    roster = "Student,ID,SIS Login ID,Section\nAnn,1,ann,A\n"
    room.grade_only({"ann.py": RIGHT}, "email", roster=roster)
    for _ in range(2):
        (held,) = room.grade_only({"ann_1_1_toy.py": FORTY}).held
        assert "may be older than email/ann.py" in held.grade.doubts[0]
    room.grade(room.root / "email", latest=True)
    room.grade(room.root / "late")
    assert uploaded(room) == {"1": "100"}


def test_a_large_candidate_is_never_parsed(assignment):
    large = (RIGHT + "x = [1, 2]\n" * 500_000).encode()
    tracemalloc.start()
    result = Grading(assignment, StandIn(assignment), "").score(
        "a", {"toy.py": RIGHT.encode(), "b.py": large}
    )
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.total == 100 and peak < 10 * len(large)
