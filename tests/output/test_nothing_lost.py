"""A run adds to the output folder."""

import contextlib
import os
import random
import shutil
from pathlib import Path

import pytest

from classroom import FORTY, RIGHT, SIXTY, Classroom, make_assignment, write_tree, zipped
from rlgrade.course.seed import seed_path
from rlgrade.errors import UserError

ROSTER = "Student,ID,SIS User ID,SIS Login ID,Section\n" + "".join(
    f'"{name * 2}, {name}",10{n},S{n},{name.lower()},A\n'
    for n, name in enumerate(("Ann", "Bob", "Cy"), 1)
)
CLASS = {"annannann_101_1_toy.py": FORTY, "bobbobbob_102_2_toy.py": SIXTY}


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    made = make_assignment(tmp_path_factory.mktemp("course"))
    write_tree(made.course.root, {seed_path(made.course): "a seed for tests"})
    return made


@pytest.fixture
def room(tmp_path, assignment):
    return Classroom(tmp_path, assignment)


def uploaded(room):
    return {row["ID"]: row["Toy"] for row in room.rows("canvas.csv")[1:]}


@pytest.mark.parametrize("roster", [{}, {"roster": ROSTER}], ids=["no roster", "roster"])
@pytest.mark.parametrize("name", ["101.py", "annannann.zip", "annannann_LATE_101_9_toy-1.py"])
def test_a_class_then_one_late_file_then_the_class_again(room, name, roster):
    room.hand_in(CLASS)
    room.grade(**roster)
    write_tree(room.root, {name: zipped({"toy.py": RIGHT}) if name.endswith("zip") else RIGHT})
    assert "Handed in a newer attempt: 101" in room.grade(room.root / name).notes
    assert (uploaded(room), room.asked) == ({"101": "100", "102": "60"}, ["101"])
    assert "--latest" in " ".join(room.grade().notes)
    assert (uploaded(room), room.asked) == ({"101": "100", "102": "60"}, [])
    assert "60 <span" in room.page("102")
    assert [path.read_text() for path in sorted(room.out.glob("work/101/*/*.py"))] == [FORTY, RIGHT]
    room.grade(latest=True)
    assert uploaded(room)["101"] == "40"


def test_a_file_added_to_a_download_is_that_students_newer_attempt(room):
    room.hand_in({**CLASS, "ann.py": RIGHT, "CY.py": FORTY})
    for _ in range(2):
        room.grade(roster=ROSTER)
        assert room.column() == uploaded(room) == {"101": "100", "102": "60", "103": "40"}
    assert len(list(room.out.glob("work/101/*"))) == 2


def test_a_file_that_is_changed_back_counts_again(room):
    for code, total in [(RIGHT, "100"), (FORTY, "40"), (RIGHT, "100")]:
        room.hand_in({"ann.py": code})
        room.grade()
        assert room.column() == {"ann": total}


def test_an_older_download_that_was_never_seen_replaces_nothing(room):
    room.grade_only({"HW_ann_attempt_2027-01-15-10-00-00_toy.py": RIGHT}, "new")
    room.grade_only({"HW_ann_attempt_2027-01-14-10-00-00_toy.py": FORTY}, "old")
    assert room.column() == {"ann": "100"}


def test_the_work_is_kept_whole_and_can_be_mended_where_it_lies(room):
    picture = random.Random(0).randbytes(50_000)
    files = {
        "toy.py": SIXTY,
        "answers.md": "Because.",
        "out/plot.png": picture,
        "a?b": "",
        "out": "",
    }
    room.grade_only({"ann.zip": zipped({f"hw/{name}": data for name, data in files.items()})})
    kept = room.out / "work/ann/attempt-1"
    assert (kept / "out/plot.png").read_bytes() == picture
    assert (kept / "answers.md").read_text() == "Because."
    (kept / "toy.py").write_text(RIGHT)
    room.grade(room.root / "late")
    assert room.column() == {"ann": "100"}
    for path in kept.glob("[!.]*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    room.grade(None)
    assert room.column("status") == {"ann": "unreadable"}
    room.grade(room.root / "late")
    assert room.column() == {"ann": "60"}


def test_only_an_option_removes_a_student(room):
    room.hand_in({"ann.py": RIGHT, "bob.py": SIXTY})
    room.grade()
    with pytest.raises(UserError, match="--remove: cy is not in this class"):
        room.grade(None, remove=["cy"])
    room.grade(None, remove=["bob"])
    assert room.column() == {"ann": "100"}
    assert not list(room.out.rglob("bob*"))


def test_a_folder_of_format_1_opens_whole(room):
    shutil.copytree(Path(__file__).with_name("format_1"), room.out)
    before = room.rows()
    outcome = room.grade_only({"cccy_103_3_toy.py": FORTY}, marks="student,why\n103,1\n")
    assert room.rows()[:2] == before
    assert uploaded(room) == {"101": "108", "102": "65", "103": "41"}
    assert "Well put" in room.page("101")
    assert any(
        "stored without their files" in note and "101, 102" in note for note in outcome.notes
    )
    room.grade_only({"aaann_101_1_toy.py": RIGHT, "bbbob_LATE_102_2_toy.py": SIXTY})
    assert (room.rows()[:2], room.asked) == (before, ["101", "102"])


def test_a_folder_of_format_1_keeps_its_late_penalties_and_its_seed(room, tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), room.out)
    grades = room.out / "grades.csv"
    grades.write_bytes(grades.read_bytes().replace(b",yes", b",1 day 2 hours"))
    other = Classroom(tmp_path, make_assignment(tmp_path / "another course"))
    with pytest.raises(UserError, match="another course seed"):
        other.grade(None)
    room.grade(None, policy='deadline = 2027-01-15T23:00:00Z\npenalty = "10%"\nper = "day"')
    assert room.column() == {"101": "108", "102": "52"}
    with pytest.raises(UserError, match="another course seed"):
        other.grade(None)


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_after(monkeypatch, renames):
    """Everything reaches the folder by a rename, so a kill can fall only between two of them."""
    left = iter(range(renames))

    def stopping(real):
        def rename(*args):
            if next(left, None) is None:
                raise Killed
            return real(*args)

        return rename

    with monkeypatch.context() as patch, contextlib.suppress(Killed):
        for name in ("rename", "replace"):
            patch.setattr(os, name, stopping(getattr(os, name)))
        yield


@pytest.mark.parametrize("seed", range(8))
def test_no_sequence_of_downloads_marks_and_kills_loses_a_grade(room, monkeypatch, seed):
    rng = random.Random(seed)
    # Emails come only from those whose work on Canvas has been seen, or the order is in doubt.
    numbers = [str(number) for number in range(101, 107)]
    roster = "Student,ID,SIS Login ID,Section\n" + "".join(f"N{n},{n},u{n},A\n" for n in numbers)
    on_canvas, overrides = {}, {}
    # Each student's possible totals: more than one if a run that brought an attempt was killed.
    possible = {number: {None} for number in numbers}
    for step in range(1, 15):
        who, total = rng.choice(numbers), rng.choice(["100", "60", "40"])
        code = {"100": RIGHT, "60": SIXTY, "40": FORTY}[total] + f"# {step}"
        kind = rng.choice(["whole", "one", "email", "mark"] if step > 1 else ["whole"])
        if kind == "email" and (who not in on_canvas or None in possible[who]):
            kind = "one"
        handed_in = {who: total} if kind != "mark" else {}
        if kind == "email":
            files = {f"u{who}.py": code}
        elif kind == "mark":
            overrides[who], files = str(step), {}
        else:
            on_canvas[who] = ({f"n_{who}_{step}_toy.py": code}, total)
            chosen = list(on_canvas) if kind == "whole" else [who]
            files = {name: data for each in chosen for name, data in on_canvas[each][0].items()}
            for each in chosen:
                if possible[each] - {None} != possible[each] or len(possible[each]) > 1:
                    possible[each].add(on_canvas[each][1])
        marks = "student,override\n" + "".join(f"{n},{o}\n" for n, o in overrides.items())
        given = {"roster": roster, "marks": marks}
        finished = False
        with killed_after(
            monkeypatch, rng.randrange(12) if step > 1 and rng.random() < 0.4 else 999
        ):
            room.grade_only(files, f"run {step}", **given) if files else room.grade(None, **given)
            finished = True
        for each, value in handed_in.items():
            possible[each] = {value} if finished else possible[each] | {value}
        if not finished:
            room.grade(None, **given)
        sheet = uploaded(room)
        for number in numbers:
            allowed = {overrides[number]} if number in overrides else possible[number]
            assert sheet.get(number) in allowed, (step, number)
            assert (room.out / f"feedback/{number}.html").exists()
    assert not list(room.out.rglob(".draft-*"))
