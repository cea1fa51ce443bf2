"""One made-up class through each platform's download, and what else students hand in."""

import io
import stat
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classroom import FORTY, RIGHT, SIXTY, Classroom, make_assignment, write_tree, zipped
from rlgrade.errors import Ungradable, UserError
from rlgrade.intake import entries, unpack
from rlgrade.output.attempts import Attempts
from rlgrade.output.folder import file_stems
from rlgrade.sheets.people import folded

POLICY = 'deadline = "2027-01-15 23:59"\ntimezone = "America/New_York"\npenalty = 10\nper = "day"'

# In each: José handed in twice, though not every platform shows it. Two students are called Wei
# Li, and the second of them was late. Nora handed in nothing, Eve is not on the roster, and
# notes.csv is nobody's.
CANVAS = {
    "files": {
        "garcíajosé_101_1000_toy-1.py": RIGHT,
        "liwei_102_901_hw_1_2.zip": zipped({"hw/toy.py": SIXTY}),
        "liwei_LATE_103_902_toy.py": FORTY,
        "o_nealeve_105_903_toy.py": RIGHT,
    },
    "roster": "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Submitted\n"
    ",,,,,Manual Posting,\n    Points Possible,,,,,10,\n"
    '"García, José",101,00102,jg,A,,\n"Li, Wei",102,00103,wl1,A,,\n'
    '"Li, Wei",103,00104,wl2,B,,2027-01-16 08:00\n"Ng, Nora",104,00105,nn,B,,\n'
    '"Student, Test",999,,abc,A,,\n',
    "ids": ["101", "102", "103", "104", "105"],
    "superseded": [],
}
MOODLE = {
    "files": {
        "José García_11_assignsubmission_file/toy.py": RIGHT,
        "José García_11_assignsubmission_onlinetext/onlinetext.html": "Second try",
        "Wei Li_12_assignsubmission_file_/hw.zip": zipped({"toy.py": SIXTY}),
        "Wei Li_13_assignsubmission_file_toy.py": FORTY,
        ". Eve_15_assignsubmission_file/toy.py": RIGHT,
    },
    "roster": "\ufeffIdentifier,Full name,ID number,Grade,Maximum Grade,"
    "Last modified (submission),Last modified (grade)\n"
    'Participant 11,José García,12,,10.00,"Friday, 15 January 2027, 11:59 PM",-\n'
    'Participant 12,Wei Li,13,,10.00,"Monday, 4 January 2027, 9:05 AM",-\n'
    'Participant 13,Wei Li,14,,10.00,"Saturday, 16 January 2027, 12:01 AM",-\n'
    "Participant 14,Nora Ng,15,,10.00,-,-\n",
    "ids": ["11", "12", "13", "14", "15"],
    "superseded": [],
}
BLACKBOARD = {
    "files": {
        "HW_1_s_jg_attempt_2027-01-14-10-00-00_toy.py": FORTY,
        "HW_1_s_jg_attempt_2027-01-15-23-58-00_final.py": RIGHT,
        "HW_1_s_jg_attempt_2027-01-15-23-58-00.txt": "Name: José García (s_jg)\nAssignment: HW_1",
        "HW_1_s_wl1_attempt_2027-01-10-09-00-00_toy.py": SIXTY,
        "HW_1_s_wl1_attempt_2027-01-10-09-00-00.txt": "Name: Wei Li (s_wl1)\r\n",
        "HW_1_s_wl2_attempt_2027-01-16-00-01-00_toy.py": FORTY,
        "HW_1_s_wl2_attempt_2027-01-16-00-01-00.txt": "Name: Wei Li (s_wl2)\r\n",
        "HW_1_eve_attempt_2027-01-10-09-00-00_toy.py": RIGHT,
    },
    "roster": '"Last Name","First Name","Username","Student ID"\n'
    "García,José,s_jg,001\nLi,Wei,s_wl1,002\nLi,Wei,s_wl2,003\nNg,Nora,nn,004\n",
    "ids": ["s_jg", "s_wl1", "s_wl2", "nn", "eve"],
    "superseded": ["HW_1_s_jg_attempt_2027-01-14-10-00-00_toy.py"],
}
SUBMISSION = """submission_{}:
  :submitters:
  - :name: {}
    :sid: {}
    :email: u{}@example.edu
  :created_at: {}.123456000 Z
  :results:
    output: 'Passed

'
  :history:
  - :submitters: []
    :created_at: 2027-01-01 00:00:00 Z
  :score: 0.0
"""
GRADESCOPE = {
    "files": {
        "submission_metadata.yml": "---\n"
        + SUBMISSION.format(2, "José García", "0010", 1, "2027-01-16 04:58:00")
        + SUBMISSION.format(1, "José García", "0010", 1, "2027-01-14 10:00:00")
        + SUBMISSION.format(3, "Wei Li", "'0020'", 2, "2027-01-10 10:00:00")
        + SUBMISSION.format(4, "Wei Li", "'0030'", 3, "2027-01-16 05:01:00")
        + SUBMISSION.format(5, "Eve", "", 5, "2027-01-10 10:00:00"),
        "submission_1/toy.py": FORTY,
        "submission_2/toy.py": RIGHT,
        "submission_3/toy.py": SIXTY,
        "submission_4/toy.py": FORTY,
        "submission_5/toy.py": RIGHT,
    },
    "roster": "Name,SID,Email\nJosé García,10,\n"
    "Wei Li,0020,\nWei Li,,U3@example.edu\nNora Ng,0040,\n",
    "ids": ["0010", "0020", "0030", "0040", "u5@example.edu"],
    "superseded": ["submission_1"],
}
NBGRADER = {
    "files": {
        "josé/toy/toy.py": RIGHT,
        "josé/toy/timestamp.txt": "2027-01-16 04:58:00.948203 UTC",
        "wl1/toy/toy.py": SIXTY,
        "wl1/toy/timestamp.txt": "2027-01-15 20:58:00.948203 America/Los_Angeles\n",
        "wl2/toy/toy.py": FORTY,
        "wl2/toy/timestamp.txt": "2027-01-16 00:01:00.948203 EST",
        "eve/toy/toy.py": RIGHT,
    },
    "roster": "id,first_name,last_name\njosé,José,García\nwl1,Wei,Li\nwl2,Wei,Li\nnn,Nora,Ng\n",
    "ids": ["josé", "wl1", "wl2", "nn", "eve"],
    "superseded": [],
}
LAYOUTS = {
    "Canvas": CANVAS,
    "Moodle": MOODLE,
    "Blackboard": BLACKBOARD,
    "Gradescope": GRADESCOPE,
    "nbgrader": NBGRADER,
}


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    return make_assignment(tmp_path_factory.mktemp("course"))


@pytest.fixture
def room(tmp_path, assignment):
    return Classroom(tmp_path, assignment)


def packed(room, files, packing):
    wrapped = {f"export/{name}": data for name, data in files.items()}
    if packing in ("folder", "folder in a folder"):
        room.hand_in(files if packing == "folder" else wrapped)
        return room.submissions
    room.hand_in({"all.zip": zipped(wrapped if packing == "folder in a zip" else files)})
    return room.submissions if packing == "zip in a folder" else room.submissions / "all.zip"


@pytest.mark.parametrize(
    "packing", ["folder", "zip", "folder in a zip", "folder in a folder", "zip in a folder"]
)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_student_and_file_is_accounted_for(room, layout, packing):
    made = LAYOUTS[layout]
    files = {**made["files"], "notes.csv": "a,b"}
    outcome = room.grade(packed(room, files, packing), roster=made["roster"], policy=POLICY)
    jose, wei, late_wei, nora, eve = made["ids"]

    assert outcome.layout == layout
    assert room.column() == {jose: "100", wei: "60", late_wei: "36", nora: "0", eve: ""}
    assert (room.column("raw")[eve], room.column("status")[eve]) == ("100", "held")
    assert (room.column("raw")[late_wei], room.column("penalty")[late_wei]) == ("40", "4")
    assert "García" in room.column("name")[jose]
    assert room.column("status")[nora] == "missing"
    assert [line.grade.student for line in outcome.absent] == [nora]
    assert [line.grade.student for line in outcome.held] == [eve]
    assert {path.stem for path in (room.out / "feedback").iterdir()} == set(made["ids"])

    attempts = Attempts(room.out)
    (kept,) = attempts.runs()
    handins = [line.student.handin for line in outcome.lines if line.student.handin]
    graded = [path for attempt in attempts.of(kept) for path in attempt.source[1:]]
    superseded = [path for handin in handins for path in handin.superseded]
    assert [path.rpartition("/")[2] for path in superseded] == made["superseded"]
    (stray,) = outcome.strays
    top = stray.removesuffix("notes.csv")
    for name in files.keys() - {"submission_metadata.yml"}:
        homes = [p for p in (*graded, *superseded, stray) if f"{top}{name}/".startswith(f"{p}/")]
        assert len(homes) == 1, name


def test_canvas_gets_its_own_sheet_and_feedback_names(room):
    room.hand_in({**CANVAS["files"], "poepat_106_904_toy.zip": b"not a zip"})
    outcome = room.grade(roster=CANVAS["roster"])
    assert (room.out / "canvas.csv").read_text().splitlines()[:3] == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Toy",
        "Points Possible,,,,,100",
        '"García, José",101,00102,jg,A,100',
    ]
    assert [row["ID"] for row in room.rows("canvas.csv")[1:]] == ["101", "102", "103"]
    assert any("Left out of canvas.csv" in note and "106" in note for note in outcome.notes)
    with zipfile.ZipFile(room.out / "feedback.zip") as archive:
        assert "# double: 60 / 60" in archive.read("garcíajosé_101_1000_toy-1.py").decode()


def test_moodle_grades_are_scaled_to_the_worksheets_maximum(room):
    room.hand_in(MOODLE["files"])
    room.grade(roster=MOODLE["roster"])
    assert [list(row.values())[:3] for row in room.rows("moodle.csv")[:2]] == [
        ["Participant 11", "José García", "10"],
        ["Participant 12", "Wei Li", "6"],
    ]


def test_a_late_flag_with_no_time_goes_to_a_person(room):
    room.hand_in(CANVAS["files"])
    outcome = room.grade(policy=POLICY)
    assert (room.column("late")["103"], room.column()["103"]) == ("yes", "")
    assert [line.grade.student for line in outcome.held] == ["103"]


def test_namesakes_that_a_roster_cannot_tell_apart_get_no_zero(room):
    room.hand_in(MOODLE["files"])
    room.grade(roster="First name,Last name,ID number\nJose,Garcia,12\nWei,Li,a\nWei,Li,b\n")
    assert room.column() == {"11": "100", "12": "", "13": "", "15": "", "a": "", "b": ""}


def test_a_namesake_with_another_canvas_id_is_someone_else(room):
    room.hand_in({"ngnora_555_1_toy.py": RIGHT})
    room.grade(roster=CANVAS["roster"])
    assert (room.column("status")["555"], room.column("status")["104"]) == ("held", "missing")


def test_each_member_of_a_gradescope_group_gets_the_grade(room):
    partner = "  - :name: Bo\n    :sid: '8'\n    :email: bo@example.edu\n  :created_at"
    metadata = SUBMISSION.format(1, "Al", 7, 1, "2027-01-10 10:00:00")
    metadata = metadata.replace("  :created_at", partner)
    room.hand_in({"submission_metadata.yml": metadata, "submission_1/toy.py": SIXTY})
    room.grade()
    assert room.column() == {"7": "60", "8": "60"}


def test_an_nbgrader_course_is_graded_on_this_assignment_alone(room):
    files = {"al/toy/toy.py": RIGHT, "al/old/toy.py": FORTY, "bo/old/toy.py": FORTY}
    write_tree(room.submissions / "submitted", files)
    room.hand_in({"source/toy/toy.py": RIGHT})
    room.grade()
    assert room.column("status") == {"al": "ok", "bo": "missing"}


def test_a_file_added_to_a_download_is_graded_too(room):
    room.hand_in({**CANVAS["files"], "nn.py": SIXTY})
    room.grade(roster=CANVAS["roster"])
    assert {row["ID"]: row["Toy"] for row in room.rows("canvas.csv")}["104"] == "60"


def test_dated_file_names_are_not_taken_for_canvas(room):
    room.hand_in({"ada_2027_01_final.py": RIGHT, "bob_2027_01_final.py": SIXTY})
    room.grade()
    assert room.column() == {"ada_2027_01_final": "100", "bob_2027_01_final": "60"}


def tarred(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))
    return data.getvalue()


@pytest.mark.parametrize("packing", ["folder", "zip", "folder in a zip"])
def test_a_plain_class(room, packing):
    files = {
        "007.py": RIGHT,
        "ada/week 1/toy (1).py": SIXTY,
        "Ada.zip": zipped({"hw\\toy.py": FORTY, "__MACOSX/hw/._toy.py": "x"}),
        "cy.tar.gz": tarred({"./hw/toy.py": RIGHT}),
        "di.pdf": "%PDF",
        "ed.rar": "Rar!",
        "venv/toy.py": RIGHT,
        ".flo.py": RIGHT,
        ".DS_Store": "x",
        "README.txt": "Week 1",
    }
    outcome = room.grade(packed(room, files, packing))
    totals = {"007": "100", "ada": "60", "Ada": "40", "cy": "100", "di": "", "ed": ""}
    assert room.column() == {**totals, "venv": "100", ".flo": "100"}
    assert list(room.rows()[0]) == ["student", "double", "square", "raw", "total", "max", "status"]
    assert [line.grade.student for line in outcome.held] == ["di", "ed"]
    assert len({path.name.lower() for path in (room.out / "feedback").iterdir()}) == 8


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("ada.py", {"ada.py": RIGHT}),
        ("ada.zip", {"ada.zip": zipped({"toy.py": "import aid\n" + RIGHT, "aid.py": ""})}),
        ("ada.zip", {"ada.zip": zipped({"toy/toy.py": RIGHT, "toy/test_public.py": ""})}),
        ("ada", {"ada/toy.py": RIGHT, "ada/test_public.py": "", "ada/out/plot.png": ""}),
        (".", {"ada/toy.py": RIGHT}),
        (".", {"ada.zip": zipped({"toy.py": RIGHT})}),
    ],
)
def test_a_class_of_one(room, name, files):
    room.hand_in(files)
    room.grade(room.submissions / name)
    assert room.column() == {"ada": "100"}


def test_a_bad_archive_costs_only_its_owner(room, monkeypatch):
    monkeypatch.setattr(unpack, "MAX_BYTES", 2**20)
    monkeypatch.setattr(unpack, "MAX_FILES", 50)
    monkeypatch.setattr(entries, "MAX_ARCHIVE_BYTES", 2**20)
    link = zipfile.ZipInfo("toy.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    nested = zipped({"toy.py": RIGHT})
    for _ in range(3):
        nested = zipped({"in.zip": nested})
    refused = {
        "up.zip": zipped({"toy.py": RIGHT, "a/../../up.py": RIGHT}),
        "root.zip": zipped({"toy.py": RIGHT, "/root.py": RIGHT}),
        "drive.zip": zipped({"toy.py": RIGHT, "C:\\drive.py": RIGHT}),
        "link.zip": zipped({link: "../fine.py"}),
        "big.zip": zipped({"toy.py": RIGHT, "zeros.txt": bytes(2**21)}),
        "huge.tgz": tarred({"toy.py": RIGHT, "zeros.bin": "0" * 2**21}),
        "many.zip": zipped({f"{n}.py": "" for n in range(51)}),
        "deep.zip": nested,
        "outer/../outer.py": RIGHT,
    }
    room.grade(packed(room, {**refused, "cut.zip": nested[:-30], "fine.py": RIGHT}, "zip"))
    statuses = {name.split(".")[0].strip("/"): "refused" for name in refused}
    assert room.column("status") == {**statuses, "cut": "unreadable", "fine": "ok"}
    assert {total for name, total in room.column().items() if name != "fine"} == {""}


def test_a_link_to_a_classmates_work_is_refused(room):
    room.hand_in({"ada/toy.py": RIGHT, "bob/notes.txt": ""})
    (room.submissions / "bob/toy.py").symlink_to(room.submissions / "ada/toy.py")
    room.grade()
    assert room.column("status") == {"ada": "ok", "bob": "refused"}


def test_what_comes_along_in_a_folder_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(unpack, "MAX_BYTES", 10_000)
    monkeypatch.setattr(unpack, "MAX_OTHER_FILE", 10_000)
    large = bytes(50_000)
    along = ["my env/lib/a.py", "lab-runtime/python_stdlib.zip", "rlgrade/__init__.py", ".git/a.py"]
    files = {"toy.py": RIGHT, "film.mp4": large, "my env/pyvenv.cfg": ""}
    write_tree(tmp_path, {"ada.zip": zipped(files | dict.fromkeys(along, large))})
    found = unpack.read_folder(tmp_path)
    assert found.keys() == files.keys() and found["film.mp4"] == unpack.LEFT_OUT


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_two_files_of_one_name_in_a_zip_are_ambiguous(room):
    room.hand_in({"ada.zip": zipped({"toy.py": FORTY, zipfile.ZipInfo("toy.py"): SIXTY})})
    room.grade()
    assert room.column("status") == {"ada": "ambiguous"}


def test_a_zips_names_may_be_utf8_without_the_flag(room):
    data = zipped({"josXX.py": RIGHT, "bo.py": SIXTY}).replace(b"XX", "é".encode())
    room.hand_in({"all.zip": data})
    room.grade(room.submissions / "all.zip")
    assert room.column() == {"josé": "100", "bo": "60"}


@pytest.mark.parametrize(
    ("files", "name", "cause"),
    [
        ({"all.zip": "<html>Please log in"}, "all.zip", "cannot be read"),
        ({".DS_Store": ""}, ".", "holds no submissions"),
        ({"submission_metadata.yml": "a: [b"}, ".", "not as Gradescope exports it"),
    ],
)
def test_a_bad_download_is_named(room, files, name, cause):
    room.hand_in(files)
    with pytest.raises(UserError, match=cause):
        room.grade(room.submissions / name)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_zip_is_read_or_gets_a_status(damage):
    data = bytearray(zipped({"hw/toy.py": RIGHT, "é.zip": zipped({"a.py": SIXTY})}))
    for place, byte in damage:
        data[place % len(data)] = byte
    try:
        files = unpack.read_entries(
            [entries.Entry("a.zip", "a.zip", "file", lambda: io.BytesIO(data))]
        )
    except Ungradable as error:
        assert not error.status.scored
    else:
        assert files.get("hw/toy.py", RIGHT.encode()) in (RIGHT.encode(), b"")


@settings(derandomize=True, deadline=None)
@given(
    st.sets(st.text("aAéÉe\u0301./\\:_ \n\u202e", min_size=1) | st.sampled_from(["CON", "é" * 300]))
)
def test_file_names_are_safe_and_distinct(students):
    stems = list(file_stems(students).values())
    assert len(set(map(folded, stems))) == len(students)
    for stem in stems:
        assert stem.isprintable() and not set(stem) & set("/\\:") and stem[0] != "."
        assert len(stem.encode()) < 200 and stem != "CON"
