"""A made-up class goes out by each platform's naming, and comes back by its import rules."""

import csv
import io
import json
import random
import re
import tarfile
import uuid
import zipfile
from dataclasses import dataclass
from datetime import datetime

import pytest

from classroom import FORTY, RIGHT, SIXTY, Classroom, make_assignment, zipped
from rlgrade.errors import UserError

CODE = {100: RIGHT, 60: SIXTY, 40: FORTY}
NAMES = [("Wei", "Li"), ("José", "García"), ("Zoë", "O'Neal"), ("明", "王"), ("Ann-Marie", "Ng")]


@dataclass
class Pupil:
    number: int
    first: str
    last: str
    team: str = ""
    # What their last attempt, or their team's, deserves. None if there is none.
    score: int | None = None
    repeats: bool = False
    excused: bool = False

    @property
    def name(self):
        return f"{self.first} {self.last}"

    @property
    def login(self):
        return f"u-{self.number}x"


def make_class(rng, teams):
    pupils = [Pupil(n, *rng.choice(NAMES)) for n in rng.sample(range(1, 13), 10)]
    for pupil in pupils[3:]:
        pupil.last += "abcdefghijklm"[pupil.number]
    scores = {}
    for index, pupil in enumerate(pupils):
        pupil.team = f"Team {'ABCD'[index % 4]}" if teams else ""
        draw = rng.choice([*CODE, *CODE, None] if index < 8 else list(CODE))
        pupil.score = scores.setdefault(
            pupil.team or pupil.number, draw or (60 if index < 2 else None)
        )
        pupil.repeats, pupil.excused = rng.random() < 0.3, not teams and rng.random() < 0.15
    return pupils


def submitters(pupils):
    """One member hands in for a team."""
    return list({p.team or p.number: p for p in pupils if p.score}.values())


def sheet(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def canvas(pupils, rng):
    files = {}
    for attachment, p in enumerate(submitters(pupils), 5000):
        name = re.sub(r"\W", "", (p.team or p.last + p.first).lower()) + rng.choice(["", "_LATE"])
        again = rng.choice(["-1", f"-{uuid.UUID(int=rng.getrandbits(128))}"]) if p.repeats else ""
        files[f"{name}_{p.number}_{attachment}_toy{again}.py"] = CODE[p.score]
    roster = sheet(
        [
            "LastName",
            "FirstName",
            "ID",
            "SIS User ID",
            "SIS Login ID",
            "Section",
            "HW 1 (7)",
            "HW 10 (8)",
        ],
        ["    Points Possible", "", "", "", "", "", "20.00", "5.00"],
        *(
            [p.last, p.first, p.number, 13 - p.number, p.login, "A", "EX" * p.excused, ""]
            for p in pupils
        ),
        ["Student", "Test", 999, "", "abc", "A", "", ""],
    )
    return files, {"roster": roster, "column": "hw 1"}


def from_canvas(room, pupils):
    grades = {p.number: "EX" for p in pupils if p.excused}
    for row in room.rows("canvas.csv")[1:]:
        (owner,) = (p for p in pupils if str(p.number) == row["ID"])
        team = [p for p in pupils if p is owner or (p.team and p.team == owner.team)]
        grades |= {p.number: 5 * float(row["HW 1 (7)"]) for p in team}
    assert all(grades.pop(p.number) == "EX" for p in pupils if p.excused)
    return grades


def moodle(pupils, rng):
    files = {
        f"{p.team or p.name}_{ord(p.team[-1]) - 64 if p.team else p.number}"
        "_assignsubmission_file/toy.py": CODE[p.score]
        for p in submitters(pupils)
    }
    teams = bool(pupils[0].team)
    roster = sheet(
        [
            "Identifier",
            "Full name",
            *["Group"] * teams,
            "Grade",
            "Maximum grade",
            "Last modified (grade)",
        ],
        *([f"Participant {p.number}", p.name, *[p.team] * teams, "", "20.00", "-"] for p in pupils),
    )
    return files, {"roster": roster}


def from_moodle(room, pupils):
    """The feedback has been uploaded first, which makes a row older than that stale."""
    rows = room.rows("moodle.csv")
    modified = (
        datetime.strptime(r["Last modified (grade)"], "%A, %d %B %Y, %I:%M %p") for r in rows
    )
    assert min(modified) > datetime.now()
    grades = {int(row["Identifier"].split()[1]): 5 * float(row["Grade"]) for row in rows}
    with zipfile.ZipFile(room.out / "feedback.zip") as archive:
        pages = {
            int(name.split("_")[1]): archive.read(name).decode() for name in archive.namelist()
        }
    assert all(page == room.page(number) for number, page in pages.items())
    return grades


def brightspace(pupils, rng):
    files = {"index.html": ""}
    for p in submitters(pupils):
        head = f"{p.number}-77 - {p.team + ' - ' if p.team else ''}{p.name} - Jan"
        files[f"{head} 10, 2027 1102 PM/toy.py"] = CODE[p.score]
        if p.repeats:
            files[f"{head} 9, 2027 1159 PM/toy.py"] = files[f"{head} 10, 2027 926 PM/toy.py"] = "1"
            files[f"{head} 11, 2027 800 AM/answers.md"] = "Forgot these."
    item = "HW 1 Points Grade <Numeric MaxPoints:20 Weight:10>"
    roster = sheet(
        [
            "OrgDefinedId",
            "Username",
            "Last Name",
            "First Name",
            "Teams",
            item,
            "End-of-Line Indicator",
        ],
        *([f"#{13 - p.number}", f"#{p.login}", p.last, p.first, p.team, "", "#"] for p in pupils),
    )
    return files, {"roster": roster, "column": "HW 1"}


def from_brightspace(room, pupils):
    rows = room.rows("brightspace.csv")
    assert all(row["End-of-Line Indicator"] == "#" for row in rows)
    return {13 - int(r["OrgDefinedId"][1:]): 5 * float(r["HW 1 Points Grade"]) for r in rows}


def classroom(pupils, rng):
    title = rng.choice(["toy", "hw-1"])
    files = {}
    for p in submitters(pupils):
        owner = p.team.lower().replace(" ", "-") or p.login.upper()
        files[f"{title}-submissions/{title}-{owner}/toy.py"] = CODE[p.score]
    roster = sheet(
        ["identifier", "github_username", "github_id", "name", "group_name"],
        *([p.number, p.login, 13 - p.number, p.name, p.team] for p in pupils),
    )
    return files, {"roster": roster}


def from_classroom(room, pupils):
    return {int(row["identifier"]): float(row["grade"]) for row in room.rows("classroom.csv")}


def blackboard(pupils, rng):
    files = {}
    for p in (p for p in pupils if p.score):
        for day, code in [(9, "1")] * p.repeats + [(10, CODE[p.score])]:
            head = f"HW_1_{p.login}_attempt_2027-01-{day:02}-10-00-00"
            files |= {f"{head}_toy.py": code, f"{head}.txt": f"Name: {p.name} ({p.login})"}
    rows = ([p.last, p.first, p.login] for p in pupils)
    return files, {"roster": sheet(["Last Name", "First Name", "Username"], *rows)}


def gradescope(pupils, rng):
    files, metadata = {}, {}
    for p in submitters(pupils):
        team = [each for each in pupils if each is p or (p.team and each.team == p.team)]
        who = [{":name": e.name, ":sid": e.login, ":email": f"{e.login}@example.edu"} for e in team]
        for day, code in [(9, "1")] * p.repeats + [(10, CODE[p.score])]:
            folder = f"submission_{p.number}{day}"
            metadata[folder] = {":submitters": who, ":created_at": f"2027-01-{day:02} 10:00:00 Z"}
            files[f"{folder}/toy.py"] = code
    files["submission_metadata.yml"] = json.dumps(metadata, ensure_ascii=False)
    return files, {"roster": sheet(["Name", "SID"], *([p.name, p.login] for p in pupils))}


def nbgrader(pupils, rng):
    files = {f"submitted/{p.login}/toy/toy.py": CODE[p.score] for p in pupils if p.score}
    rows = ([p.login, p.first, p.last] for p in pupils)
    return files, {"roster": sheet(["id", "first_name", "last_name"], *rows)}


def from_grades_csv(room, pupils):
    rows = (row for row in room.rows() if row["status"] != "missing")
    return {int(row["student"][2:-1]): float(row["total"]) for row in rows}


PLATFORMS = {
    canvas: from_canvas,
    moodle: from_moodle,
    brightspace: from_brightspace,
    classroom: from_classroom,
    **dict.fromkeys((blackboard, gradescope, nbgrader), from_grades_csv),
}


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    return make_assignment(tmp_path_factory.mktemp("course"))


@pytest.fixture
def room(tmp_path, assignment):
    return Classroom(tmp_path, assignment)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("platform", PLATFORMS, ids=lambda platform: platform.__name__)
def test_every_student_gets_their_own_grade_or_none(room, platform, seed):
    rng = random.Random(seed)
    pupils = make_class(rng, teams=seed % 2)
    files, options = platform(pupils, rng)
    room.hand_in({"download.zip": zipped(files)})
    room.grade(room.submissions / "download.zip", **options)
    grades = PLATFORMS[platform](room, pupils)
    for pupil in pupils:
        # Brightspace's folders have only a name to go by.
        namesakes = sum(each.name == pupil.name for each in pupils) > 1 and not pupil.team
        none = (platform is canvas and pupil.excused) or (platform is brightspace and namesakes)
        assert grades.get(pupil.number) == (None if none else pupil.score), pupil


@pytest.mark.parametrize("seed", range(4))
def test_zeros_on_request_spare_groups_and_the_excused(room, seed):
    rng = random.Random(seed)
    pupils = make_class(rng, teams=seed % 2)
    files, options = canvas(pupils, rng)
    room.grade_only(files, zeros=True, **options)
    room.grade(None)
    expected = {p.number: p.score or 0 for p in pupils if not p.excused}
    assert from_canvas(room, pupils) == expected


CANVAS = "Student,ID,SIS Login ID,Section,{}\nPoints Possible,,,,20,10\nAnn,1,ann,A,,\n"


@pytest.mark.parametrize(
    ("columns", "wanted", "written"),
    [
        ("HW 1 (7),Toy (8)", None, {"Toy (8)": "6"}),
        ("HW 1 (7),Toy story (8)", None, {"Toy": "60"}),
        ("HW 1: Toy (7),HW 10 (8)", "HW 1", {"HW 1: Toy (7)": "12"}),
        ("HW (7),HW (8)", "HW (8)", {"HW (8)": "6"}),
        ("HW (7),HW (8)", "HW", "could be any of 'HW .7.', 'HW .8.'"),
        ("HW 10 (7),Quiz (8)", "HW 1", "has no column 'HW 1'. It has: 'HW 10 .7.', 'Quiz .8.'"),
    ],
)
def test_canvas_column(room, columns, wanted, written):
    room.hand_in({"ann_1_1_toy.py": SIXTY})
    if isinstance(written, str):
        with pytest.raises(UserError, match=written):
            room.grade(roster=CANVAS.format(columns), column=wanted)
        assert not room.asked
    else:
        notes = room.grade(roster=CANVAS.format(columns), column=wanted).notes
        assert room.rows("canvas.csv")[1].items() >= written.items()
        assert any("--column: 'HW 1 (7)'" in note for note in notes) == ("Toy" in written)


def test_canvas_names_within_one_attempt(room):
    files = {
        "ann_1_1_part-1.py": RIGHT,
        "ann_1_2_part-2.py": "print()",
        "anon_aB3xZ_3_toy-7.py": SIXTY,
        "anon_aB3xZ_4_aid-0b6f3c1e-8a52-4d0c-9f1e-3c2a7d5b9e41.py": "",
        "LATE_anon_12345_5_toy.py": FORTY,
    }
    room.grade_only(files)
    assert room.column() == {"1": "100", "anon_aB3xZ": "60", "anon_12345": "40"}
    assert {path.name for path in room.out.glob("work/anon_aB3xZ/*/*.py")} == {"toy.py", "aid.py"}
    assert [row["ID"] for row in room.rows("canvas.csv")] == ["", "1"]
    assert len(zipfile.ZipFile(room.out / "feedback.zip").namelist()) == 3


def test_anonymous_work_and_its_marks_go_to_the_name_that_is_revealed(room):
    room.grade_only({"anon_aB3xZ_7_toy.py": SIXTY}, marks="student,why\nanon_aB3xZ,5\n")
    room.grade_only({"ann_1_7_toy.py": SIXTY}, roster=CANVAS.format("a,b") + "Bob,2,bob,A,,\n")
    assert room.column() == {"1": "65", "2": "0"}


def test_a_mark_for_a_groupmate_does_not_replace_the_groups_grade(room):
    roster = CANVAS.format("a,b") + "Bob,2,bob,A,,\n"
    marks = "student,why\n1,5\n2,5\n"
    notes = room.grade_only({"team_1_7_toy.py": SIXTY}, roster=roster, marks=marks).notes
    assert [row["Toy"] for row in room.rows("canvas.csv")] == ["110", "65"]
    assert any("though they have marks" in note for note in notes)


def test_a_mark_under_a_moodle_groups_number_reaches_no_participant_of_that_number(room):
    files = {f"{who}_assignsubmission_file/toy.py": RIGHT for who in ("Red_2", "Blue_1")}
    room.grade_only(files, marks="student,name,why\n2,Red,4\n")
    with pytest.raises(UserError, match="2, Red could be 2 or 1"):
        room.grade(
            None, roster="Identifier,Full name,Group\nParticipant 1,A,Red\nParticipant 2,B,Blue"
        )


def test_canvas_feedback_opens_under_the_name_of_the_file_handed_in(room):
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": SIXTY}]})
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo("toy.py")
        member.size = len(SIXTY)
        archive.addfile(member, io.BytesIO(SIXTY.encode()))
    files = {
        "a_1_1_toy.py": SIXTY,
        "a_1_2_report.pdf": "",
        "b_2_3_toy.ipynb": notebook,
        "c_3_4_hw.zip": zipped({"toy.py": SIXTY}),
        "d_4_5_hw.tar.gz": packed.getvalue(),
    }
    room.grade_only(files, marks='student,comment\n1,"Fine\nimport os"\n')
    with zipfile.ZipFile(room.out / "feedback.zip") as archive:
        back = {name: archive.read(name) for name in archive.namelist()}
    assert back.keys() == files.keys() - {"a_1_2_report.pdf"}
    script = back["a_1_1_toy.py"].decode()
    assert "60 so far" in script and all(line[0] == "#" for line in script.splitlines())
    assert "60 so far" in json.loads(back["b_2_3_toy.ipynb"])["cells"][0]["source"]
    assert zipfile.ZipFile(io.BytesIO(back["c_3_4_hw.zip"])).read(
        "feedback.html"
    ).decode() == room.page("3")
    with tarfile.open(fileobj=io.BytesIO(back["d_4_5_hw.tar.gz"]), mode="r:gz") as archive:
        assert archive.getnames() == ["feedback.html"]


WORKSHEET = (
    "Identifier,Full name,Status,Grade,Maximum grade,"
    "Last modified (submission),Last modified (grade)\n"
)


def test_an_extension_granted_on_moodle_is_honoured(room):
    status = (
        "Submitted for grading - Extension granted until: Tuesday, 5 January 2027, 11:59 PM -  - "
    )
    late = "Monday, 4 January 2027, 12:59 AM"
    rows = sheet(
        ["Participant 1", "A B", status, "", 100, late, "-"],
        ["Participant 2", "C D", "", 5, 100, late, late],
    )
    files = {f"{who}_assignsubmission_file/toy.py": RIGHT for who in ("A B_1", "C D_2")}
    policy = 'deadline = 2027-01-02T23:59:59Z\npenalty = "10%"\nper = "day"'
    outcome = room.grade_only(
        files, roster=WORKSHEET + rows, policy=policy, marks="student,bonus\n1,5\n"
    )
    assert room.column() == {"1": "105", "2": "80"}
    assert [row["Grade"] for row in room.rows("moodle.csv")] == ["100", "80"]
    # Moodle's own guard stays for a grade that someone may have typed since.
    assert room.rows("moodle.csv")[1]["Last modified (grade)"] == late
    assert any("before feedback.zip" in note for note in outcome.notes)


def test_a_moodle_number_alone_reaches_no_upload(room):
    files = {f"{who}_assignsubmission_file/toy.py": RIGHT for who in ("Red Pandas_1", "C D_2")}
    assert any("grading worksheet" in note for note in room.grade_only(files).notes)
    assert not {"moodle.csv", "feedback.zip"} & {path.name for path in room.out.iterdir()}
    room.grade(None, roster=WORKSHEET + "Participant 1,A B\nParticipant 2,C D\n")
    assert [row["Identifier"] for row in room.rows("moodle.csv")] == ["Participant 2"]


@pytest.mark.parametrize("course", ["CS234", "cs234"])
def test_a_weak_guess_at_the_layout_is_refused_until_it_is_stated(room, course):
    room.hand_in({f"{course}_1_2023100{n}_{who}.py": RIGHT for n, who in enumerate("abc")})
    with pytest.raises(UserError, match=r"would be one student's.*--layout plain"):
        room.grade()
    room.grade(layout="Plain")
    assert f"Layout of {room.submissions}: a file or folder for each student." in room.grade().notes
    assert len(room.column()) == 3


def test_a_layout_that_the_roster_or_the_names_contradict_is_refused(room):
    room.hand_in({"al_5_1_toy.py": RIGHT, "bo_6_2_toy.py": RIGHT})
    with pytest.raises(UserError, match="none of them is by anyone on the roster"):
        room.grade(roster=CANVAS.format("a,b"))
    with pytest.raises(UserError, match="named as in a download from Moodle"):
        room.grade(layout="moodle")
    with pytest.raises(UserError, match=r"no layout sakai. There are: plain, "):
        room.grade(layout="sakai")
