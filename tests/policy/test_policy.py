"""Deadlines, marks and rosters, as people type them and spreadsheets save them."""

import contextlib
import csv
import io
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classroom import FORTY, RIGHT, SIXTY, Classroom, make_assignment
from rlgrade.errors import UserError
from rlgrade.policy.deadline import Policy
from rlgrade.policy.grade import Grade, Lateness
from rlgrade.results import Status
from rlgrade.sheets.times import read_time

PARIS = ZoneInfo("Europe/Paris")
POLICY = 'deadline = "2027-01-15 23:59"\ntimezone = "Europe/Paris"\npenalty = "10%"\nper = "day"\n'
ROSTER = "id,name\n007,José García\nbo,Bo Li\ncy,Cy Ng\ndi,Di Poe\n"
MARKS = """student,why,why comment,override,submitted,extension
007,7.5,"Good, but short",,2027-01-17 10:00,
bo,10,,,2027-01-17 10:00,2027-01-18 12:00
cy,0,,55.5,,
"""
TOTALS = {"007": "86", "bo": "70", "cy": "55.5", "di": "0"}


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    return make_assignment(tmp_path_factory.mktemp("course"))


@pytest.fixture
def room(tmp_path, assignment):
    room = Classroom(tmp_path, assignment)
    room.hand_in({"007.py": RIGHT, "bo.py": SIXTY, "cy.py": FORTY})
    return room


def test_raw_score_penalty_and_override_stay_apart(room):
    room.grade(roster=ROSTER, policy=POLICY, marks=MARKS)
    assert (room.out / "grades.csv").read_text().splitlines() == [
        "student,name,double,square,why,raw,penalty,override,total,max,status,late",
        "007,José García,60,40,7.5,107.5,21.5,,86,110,ok,1 day 10 hours 1 minute",
        "bo,Bo Li,60,0,10,70,0,,70,110,ok,",
        "cy,Cy Ng,0,40,0,40,0,55.5,55.5,110,ok,",
        "di,Di Poe,0,0,0,0,0,,0,110,missing,",
    ]
    assert "−21.5" in room.page("007") and "Good, but short" in room.page("007")
    assert "set by your instructor, in place of 40" in room.page("cy")


def semicolons(text):
    return text.replace(",", ";").replace("Good;", "Good,").replace(".5", ",5")


SAVED = {
    "semicolons and decimal commas": semicolons,
    "a sep line": lambda text: "sep=;\n" + semicolons(text),
    "tabs": lambda text: text.replace(",", "\t"),
    "a BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "title rows": lambda text: 'Student,,\n"Week 1; toy"\n\n' + text,
    "a total row": lambda text: text + "Total,17.5\n",
    "empty rows": lambda text: text.replace("\n", "\n,\n\n"),
    "empty columns": lambda text: "".join(f",{line},\n" for line in text.splitlines()),
    "capitals": lambda text: text.upper(),
    "spaces": lambda text: text.replace(",", ", ").replace("\n", " \n"),
    "lost zeros": lambda text: text.replace("007", "7"),
    "an id as a float": lambda text: text.replace("007", "7.0"),
    "an id kept as text": lambda text: text.replace("007", '="007"'),
    "US dates": lambda text: text.replace("2027-01-17 10:00", "1/17/27 10:00 AM"),
    "German dates": lambda text: text.replace("2027-01-18", "18.01.2027"),
    "a span": lambda text: text.replace("2027-01-18 12:00", "+2 days"),
    "a bare date": lambda text: text.replace("2027-01-18 12:00", "17 Jan 2027"),
    "a fraction": lambda text: text.replace("7.5", "7.5/10"),
}


@pytest.mark.parametrize("form", SAVED)
def test_sheets_as_they_are_really_saved(room, form):
    room.grade(roster=SAVED[form](ROSTER), policy=POLICY, marks=SAVED[form](MARKS))
    assert {name.lower(): total for name, total in room.column().items()} == TOTALS


def workbook(text, tabs=("Marks",)):
    """The sheet as Excel would hold it: numbers and dates are no longer text."""

    def typed(cell):
        for read in (int, float, datetime.fromisoformat):
            with contextlib.suppress(ValueError):
                return read(cell)
        return cell or None

    book = openpyxl.Workbook()
    book.active.append(["Notes to self"])
    for tab in map(book.create_sheet, tabs):
        for row in [["Week 1"], [], *csv.reader(io.StringIO(text))]:
            tab.append(list(map(typed, row)))
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_every_sheet_may_be_a_workbook(room):
    room.grade(roster=workbook(ROSTER), policy=POLICY, marks=workbook(MARKS))
    assert room.column() == TOTALS


def test_marks_saved_as_a_workbook_beside_the_blank_sheet_are_read(room):
    room.grade()
    (room.out / "marks.xlsx").write_bytes(workbook("student,override\nbo,77\n"))
    room.grade()
    assert room.column()["bo"] == "77"
    (room.out / "marks.ods").touch()
    with pytest.raises(UserError, match=r"marks.ods cannot be read. Save it as .xlsx"):
        room.grade()


def test_extra_credit(room):
    marks = "student,why,Extra Credit,override,submitted\n007,12/10,3,,2027-01-16 10:00\nbo,,,120\n"
    room.grade(policy=POLICY, marks=marks)
    assert room.column() == {"007": "103.8", "bo": "120", "cy": "40"}
    assert "+3" in room.page("007")


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        ("student,why,comment\nbo,7,5,\ncy,1,\n", "line 2 has 4 cells"),
        ("student,why\nbo,7,5\n", "line 2 has 3 cells"),
        ("student,why\n\nbo,11\n", "line 3, why: '11' does not fit"),
        ("student,why\nbo,3/4\n", "does not fit"),
        ("student,override\nbo,850\n", "does not fit"),
        pytest.param(workbook("student,why\nbo,=1+1"), "formula in B4", id="formula"),
        pytest.param(
            workbook("student,why\nbo,2027-03-04"), "row 4, why: .* not a number", id="date"
        ),
        pytest.param(workbook("student,why\nbo,1", "AB"), "the tabs A and B", id="tabs"),
        (b"PK, but no workbook", "not an .xlsx file"),
        ("student,why\nbo,75%\n", "not a number"),
        ("student,why\nbo,nan\n", "not a number"),
        ("student,why\nbo,7-May\n", "not a number"),
        ("student,why\nbob,7\n", "bob is not in this class"),
        ("student,why\n1.23E+11,7\n", "rounded the id"),
        ("student,why\n,7\n", "no student"),
        ("student,why\nbo,7\nBO,8\n", "line 3, why gives bo '8', and .*line 2"),
        ("student,why,Why\nbo,7,8\n", "two columns"),
        ("student,overide\nbo,7\n", "be called 'override'"),
        ("student,why (10 points)\nbo,7\n", "be called 'why'"),
        ("student,double\nbo,7\n", "be called 'double override'"),
        ("student,grade\nbo,7\n", "none of the columns"),
        ("who,why\nbo,7\n", "no header row"),
        ("bo,7\n", "no header row"),
        ('student,comment\nbo,"Good\ncy,Bad\n', "quotes do not pair up"),
        ("student,comment\nbo,très bien\n".encode("cp1252"), "CSV UTF-8"),
        ("student,why\nbo,7\n".encode("utf-16"), "CSV UTF-8"),
        ("student,extension\nbo,01/02/2027\n", "day or the month first"),
        ("student,extension\nbo,2\n", "needs a unit"),
        ("student,extension\nbo,18 Jan\n", "not a whole date"),
        ("student,extension\nbo,2072-01-18\n", "more than a year"),
        ("student,submitted\nbo,2027-01-15\n", "no time of day"),
        ("student,submitted\nbo,2027-01-15 10:00 PST\n", "PST is not the time of Europe/Paris"),
    ],
)
def test_a_doubtful_sheet_stops_the_run_before_any_grading(room, marks, cause):
    with pytest.raises(UserError, match=cause):
        room.grade(policy=POLICY, marks=marks)
    assert not room.asked


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('timezone = "Europe/Paris"', "", "has no time zone"),
        ("Europe/Paris", "EST", "not the name of a time zone"),
        ("Europe/Paris", "Europe/Parris", "not the name of a time zone"),
        (" 23:59", "", "no time of day"),
        ("2027-01-15 23:59", "2027-03-28 02:30", "the clocks change"),
        ('"10%"', "0.1", 'write "10%" or "0.1%"'),
        ('"10%"', "10,5", "line 3"),
        ('per = "day"', "", "go together"),
        ("penalty", "penality", "unknown field `penality`. The settings are: .*penalty"),
        ("per =", "format = 2\nper =", "Invalid enum value .2. - at `..format`"),
    ],
)
def test_a_doubtful_policy_is_named(room, old, new, cause):
    with pytest.raises(UserError, match=cause):
        room.grade(policy=POLICY.replace(old, new))


@pytest.mark.parametrize(
    ("rule", "total"),
    [
        ("", "60"),
        ('penalty = 10\nper = "day"', "48"),
        ('Penalty = "10,5 %"\nPER = "Once"', "53.7"),
        ('penalty = 10\nper = "day"\nof = "max"', "40"),
        ('penalty = "1%"\nper = "hour"\nat-most = 20', "48"),
        ('penalty = 10\nper = "day"\ngrace = "25 hours"', "60"),
        ('zero_after = "1 day"', "0"),
    ],
)
def test_late_rules_at_25_hours(room, rule, total):
    policy = f"\ufeffdeadline = 2027-01-15T23:00:00+01:00\r\n{rule}"
    room.grade(policy=policy, marks="student,submitted\nbo,2027-01-17 00:00\n")
    assert room.column()["bo"] == total


@pytest.mark.parametrize(
    "text",
    [
        "2027-02-03 14:05",
        "2027/02/03 14:05:00",
        "03.02.2027 14:05",
        "Feb 3, 2027 at 2:05pm",
        "Wednesday, 3 February 2027, 2:05\u202fPM",
        "2027-02-03T13:05:00Z",
        "2027-02-03 15:05 UTC+2",
        "2027-02-03 14:05 CET",
        "2027-02-03 08:05 America/New_York",
    ],
)
def test_spellings_of_one_moment(text):
    assert read_time(text, PARIS) == datetime(2027, 2, 3, 13, 5, tzinfo=UTC)


def test_lateness_is_time_elapsed_when_the_clocks_change():
    due = datetime(2027, 3, 27, 23, tzinfo=PARIS)
    policy = Policy(due, PARIS)
    assert policy.lateness(policy.moment("2027-03-28 23:00"), due).by == timedelta(hours=23)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.integers(-(10**5), 10**6), min_size=2, max_size=2).map(sorted),
    st.integers(0, 100),
    st.integers(0, 100),
    st.booleans(),
)
def test_later_work_never_gets_more_and_never_less_than_zero(seconds, score, penalty, of_max):
    due = datetime(2027, 1, 15, tzinfo=UTC)
    policy = Policy(due, UTC, penalty=penalty, per=timedelta(days=1), of_max=of_max)

    def total(lateness):
        return Grade("a", Status.OK, "", {"q": 100}, {"q": score}, lateness=lateness).total

    early, late = (total(policy.lateness(due + timedelta(seconds=s), due)) for s in seconds)
    assert 0 <= late <= early <= total(Lateness()) == score


def test_moving_the_deadline_moves_scores_without_running_anything(room):
    room.grade(roster=ROSTER, policy=POLICY, marks=MARKS)
    outcome = room.grade(policy=POLICY.replace("01-15", "01-20"))
    assert [(m.student, m.before, m.after) for m in outcome.moved] == [("007", 86, 107.5)]
    assert not room.asked


def test_marks_outlive_a_run_that_does_not_name_them(room):
    room.grade(roster=ROSTER, policy=POLICY, marks=MARKS)
    room.grade(again=True)
    assert room.column() == TOTALS
    assert (room.root / "marks.csv").read_text() == MARKS
    (room.root / "marks.csv").unlink()
    with pytest.raises(UserError, match="which is gone"):
        room.grade()
    room.grade(forget=True)
    assert room.column() == {"007": "100", "bo": "60", "cy": "40"}


def test_the_blank_sheet_is_read_once_filled_and_never_written_again(room):
    room.grade()
    room.hand_in({"di.py": RIGHT})
    room.grade()
    sheet = room.out / "marks.csv"
    filled = sheet.read_bytes().replace(b"di,,,", b"di,,8,")
    sheet.write_bytes(filled)
    room.hand_in({"ed.py": RIGHT})
    room.grade(extensions="student,until\nbo,1 day\n")
    assert (room.column()["di"], room.column("max")["di"]) == ("108", "110")
    assert (room.column("why")["bo"], room.column("unmarked")["bo"]) == ("", "why")
    assert sheet.read_bytes() == filled


def test_marks_typed_into_grades_csv_are_kept(room):
    room.grade()
    typed = (room.out / "grades.csv").read_bytes().replace(b",40,100", b",75,100")
    (room.out / "grades.csv").write_bytes(typed)
    outcome = room.grade()
    assert (room.out / "grades-edited-1.csv").read_bytes() == typed
    assert any("had been edited" in note for note in outcome.notes)


def test_overrides_of_a_question_and_of_work_that_could_not_be_read(room):
    room.hand_in({"di.zip": "not a zip"})
    outcome = room.grade(marks="student,square override,override\nbo,30,\ndi,,80\n")
    bo = room.rows()[1]
    assert (bo["square"], bo["square override"], bo["raw"], bo["total"]) == ("0", "30", "60", "90")
    assert (room.column("raw")["di"], room.column()["di"]) == ("", "80")
    assert not outcome.held


def test_a_mark_by_name_needs_the_name_to_be_one_students(room):
    roster = ROSTER.replace("Cy Ng", "Bo Li")
    room.grade(roster=roster, marks='name,override\n"Garcia, Jose",5\n')
    assert room.column()["007"] == "5"
    with pytest.raises(UserError, match="could be bo or cy"):
        room.grade(marks="name,override\nBo Li,5\n")


def test_work_that_awaits_a_written_mark_is_not_uploaded(room, tmp_path):
    room.submissions = tmp_path / "canvas"
    room.hand_in({"libo_1_10_toy.py": RIGHT, "ngcy_2_20_toy.py": RIGHT})
    room.grade(marks="student,why\n1,4\n")
    assert [(row["ID"], row["Toy"]) for row in room.rows("canvas.csv")] == [
        ("", "110"),
        ("1", "104"),
    ]


def test_a_name_that_is_another_students_than_the_id_is_an_error(room):
    with pytest.raises(UserError, match="could be bo or cy"):
        room.grade(roster=ROSTER, marks="student,name,override\nbo,Cy Ng,5\n")


def test_a_student_number_is_never_taken_for_a_platforms_number(room, tmp_path):
    room.submissions = tmp_path / "canvas"
    room.hand_in({"libo_1_10_toy.py": RIGHT, "ngcy_2_20_toy.py": RIGHT})
    marks = "ID number,override\n2,5\n"
    with pytest.raises(UserError, match="2 is not in this class"):
        room.grade(marks=marks)
    roster = "Student,ID,SIS User ID,Section\nBo Li,1,002,A\nCy Ng,2,003,A\n"
    room.grade(roster=roster, marks=marks)
    assert room.column() == {"1": "5", "2": "100"}


def test_a_typed_roster_matches_a_canvas_download_by_name(room, tmp_path):
    room.submissions = tmp_path / "canvas"
    room.hand_in({"garciajose_1_10_toy.py": RIGHT})
    room.grade(roster=ROSTER)
    assert room.column() == {"1": "100", "bo": "0", "cy": "0", "di": "0"}
