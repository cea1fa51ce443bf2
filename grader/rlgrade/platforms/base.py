"""What a platform has to say about its files, and the answers of one that has nothing to say."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from rlgrade.course import Assignment
from rlgrade.intake.entries import Entry
from rlgrade.sheets.people import Person
from rlgrade.sheets.read import Row, Sheet

# The layout of a folder with a file, folder or archive named for each student.
PLAIN = "plain"


@dataclass(frozen=True, eq=False)
class Handin:
    """What a download says of one attempt. The output folder stores it."""

    layout: str
    # Who it is, in the platform's terms.
    student: str
    name: str = ""
    email: str = ""
    # As the platform wrote it. It is read only if there is a deadline.
    submitted: str = ""
    marked_late: bool = False
    # By how much it was late, where an older output folder knows only that.
    late_by: str = ""
    anonymous: bool = False
    # Of two attempts on one platform, the later has the greater.
    order: str = ""
    # The name by which the platform knows a file of feedback as this student's.
    reply: str = ""
    # The paths of earlier attempts in the same download.
    superseded: tuple[str, ...] = ()
    # Why it may not be the student's latest.
    doubt: str = ""


@dataclass(frozen=True)
class Download:
    layout: str
    handins: Mapping[Handin, Sequence[Entry]]
    # Entries that belong to no student.
    strays: Sequence[Entry] = ()
    # Why the layout may be another, if it may.
    doubt: str = ""


@dataclass(frozen=True)
class Roster:
    people: Sequence[Person]
    sheet: Sheet
    # The name of the platform that exported it, if one did.
    platform: str


@dataclass(frozen=True, eq=False)
class Score:
    """A final grade, to upload."""

    name: str
    person: Person | None
    # Their latest on the platform that it is for.
    handin: Handin | None
    points: float
    # It is the zero of a student who handed in nothing.
    absent: bool


@dataclass(frozen=True)
class Target:
    """The column of a gradebook that grades go into."""

    title: str
    most: float
    # What --column says.
    wanted: str


@dataclass
class Upload:
    rows: list[list[str]]
    # The scores of students whom the platform knows, in it or not.
    placed: list[Score] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Feedback:
    html: str
    # Makes the same as plain text.
    text: Callable[[], str]


class Platform:
    """A `roster` below is this platform's own export, or else None."""

    name = PLAIN
    # Whether no other layout can have its file names by chance.
    distinctive = True
    # Whether its ids are numbers of its own, which mean nothing on anyone else's roster.
    numbers_students = False
    # Headings of its export, in their plain form, that identify a student.
    id_columns: tuple[str, ...] = ()
    # The name of the sheet to upload, and whether --column applies to it.
    sheet_name = ""
    has_columns = False

    def read(
        self, entries: Sequence[Entry], folder: str, assignment: Assignment, stated: bool
    ) -> Download | None:
        """Read the entries of `folder`, if they are its download. `stated` if the user says so."""
        return None

    def exported(self, sheet: Sheet) -> bool:
        return False

    def student_row(self, row: Row) -> Row | None:
        """A row of its export with the ids bare, or None if the row is no student."""
        return row

    def id_of(self, person: Person) -> str:
        """The id in its downloads of a person on its export."""
        return ""

    def owners(self, handins: Sequence[Handin], roster: Roster) -> dict[Handin, list[Person]]:
        """Whose each is. Those left out are matched as on any roster."""
        return {}

    def extension(self, person: Person) -> str:
        """The deadline that its export says this person was granted."""
        return ""

    def upload(self, scores: Sequence[Score], roster: Roster | None, target: Target) -> Upload:
        """The sheet of grades, if it has a `sheet_name`."""
        return Upload([])

    def reply(
        self, handin: Handin, person: Person | None, feedback: Feedback
    ) -> tuple[str, bytes] | None:
        """The name and contents of a student's file in feedback.zip. `person` is on its export."""
        return None
