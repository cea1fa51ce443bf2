"""A small assignment, made-up classes for it, and a stand-in for the judges."""

import csv
import io
import shutil
import zipfile

from rlgrade.course import Course
from rlgrade.grading.run import grade_class
from rlgrade.output.inputs import Options
from rlgrade.results import CheckResult, QuestionResult, Reason, Result, Status
from toy import make_course

RIGHT = "def double(x):\n    return 2 * x\n\n\ndef square(x):\n    return x * x\n"
SIXTY = RIGHT.replace("x * x", "x + x")
FORTY = RIGHT.replace("2 * x", "3 * x")
LINES = {"double": b"return 2 * x", "square": b"return x * x"}


def make_assignment(root):
    reference = """
        def double(x):
            ### BEGIN SOLUTION
            return 2 * x
            ### END SOLUTION


        def square(x):
            ### BEGIN SOLUTION
            return x * x
            ### END SOLUTION
    """
    check = '''
        @pytest.mark.points({1})
        def test_{0}(student):
            """Works out the {0} of 3."""
            expect_close(student.{0}(3), {2})
    '''
    questions = {"double": (60, ()), "square": (40, ())}
    public, hidden = check.format("double", 60, 6), check.format("square", 40, 9)
    assignment = make_course(root, reference, questions, public, hidden)
    with (assignment.public / "assignment.toml").open("a") as settings:
        settings.write("[written]\nwhy = 10\nhow = 5\n")
    return Course(root).assignment("toy")


class StandIn:
    """Passes a question if its right line is in the file, and notes whom it was asked about."""

    def __init__(self, assignment):
        self.assignment = assignment
        self.asked = []

    def grade(self, job):
        if job.scored:
            return job.scored
        self.asked.append(job.student)
        code = job.files["toy.py"]
        if b"# fault" in code:
            return Result(job.student, Status.FAULT, "the hidden answer is 1234.5")
        questions = []
        for name, question in self.assignment.questions.items():
            passed = LINES[name] in code
            reason = None if passed else Reason.WRONG
            check = CheckResult(name, f"Checks {name}.", False, question.points, passed, reason)
            questions.append(QuestionResult(name, (check,)))
        doubts = ("square ran out of time",) if b"# slow" in code else ()
        return Result(job.student, Status.OK, "", tuple(questions), doubts=doubts)

    def each(self, work, items):
        return map(work, items)


class Classroom:
    """A folder of submissions, the instructor's files, and the output folder."""

    def __init__(self, root, assignment):
        self.root, self.assignment = root, assignment
        self.submissions, self.out = root / "handed in", root / "out"

    def hand_in(self, files):
        write_tree(self.submissions, files)

    def grade(self, submissions=True, **given):
        """Grade with these options, and the text or bytes of the instructor's files."""
        texts = {o: given.pop(o) for o in ("roster", "policy", "marks", "extensions") if o in given}
        names = {o: f"{o}.toml" if o == "policy" else f"{o}.csv" for o in texts}
        names |= {o: f"{o}.xlsx" for o, data in texts.items() if data[:2] == b"PK"}
        write_tree(self.root, {names[option]: text for option, text in texts.items()})
        options = Options({option: [self.root / name] for option, name in names.items()}, **given)
        pool = StandIn(self.assignment)
        self.asked = pool.asked
        where = self.submissions if submissions is True else submissions
        return grade_class(self.assignment, where, self.out, pool, options)

    def grade_only(self, files, name="late", **given):
        """Grade a download of its own, in a folder called `name`."""
        shutil.rmtree(self.root / name, ignore_errors=True)
        write_tree(self.root / name, files)
        return self.grade(self.root / name, **given)

    def rows(self, name="grades.csv"):
        with (self.out / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def column(self, name="total"):
        return {row["student"]: row[name] for row in self.rows()}

    def page(self, student):
        return (self.out / "feedback" / f"{student}.html").read_text()


def write_tree(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data.encode() if isinstance(data, str) else data)


def zipped(files):
    """The bytes of a zip. A name may be a ZipInfo."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()
