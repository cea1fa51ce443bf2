"""Pairs handins with the people on a roster."""

from collections import Counter
from collections.abc import Callable, Sequence

from rlgrade.platforms import platforms
from rlgrade.platforms.base import Handin, Platform, Roster
from rlgrade.platforms.roster import id_columns
from rlgrade.sheets.people import Index, Person, folded, loose_ids, name_forms

NAMESAKE = "may have handed in a submission that cannot be told from a namesake's"


class Matching:
    def __init__(self, handins: Sequence[Handin], roster: Roster | None) -> None:
        self.doubts: dict[Person, str] = {}
        # Those that could be any of several people's.
        self.undecided: set[Handin] = set()
        self._roster = roster
        self._people = roster.people if roster else ()
        self._columns = {
            layout: self._id_column([each for each in handins if each.layout == layout])
            for layout in {handin.layout for handin in handins}
        }

    def id_of(self, person: Person, layout: str) -> str:
        """The id under which this person would have handed in, or else any."""
        own = person.ids.get(self._columns.get(layout, ""))
        return own or next(iter(person.ids.values()), person.name)

    def owners(self, handins: Sequence[Handin]) -> dict[Handin, list[Person]]:
        """Whose each is. They are of one layout, and no person has two of them."""
        layout = handins[0].layout
        owners: dict[Handin, list[Person]] = {each: [] for each in handins if each.anonymous}
        if self._roster and self._roster.platform == layout and layout in platforms():
            owners |= platforms()[layout].owners(handins, self._roster)
        for person_keys, handin_keys in _steps(self._columns[layout]):
            taken = {person for found in owners.values() for person in found}
            if len(owners) == len(handins):
                break
            people = Index((each for each in self._people if each not in taken), person_keys)
            claims = {
                each: people.find(handin_keys(each)) for each in handins if each not in owners
            }
            claimed = Counter(person for found in claims.values() for person in found)
            for handin, found in claims.items():
                if len(found) == 1 and claimed[found[0]] == 1:
                    owners[handin] = found
                else:
                    self.doubts |= dict.fromkeys(found, NAMESAKE)
                    self.undecided |= {handin} if found else set()
        return {handin: owners.get(handin, []) for handin in handins}

    def _id_column(self, handins: Sequence[Handin]) -> str:
        """The roster's column that holds this layout's kind of id, if one does."""
        if platforms().get(handins[0].layout, Platform()).numbers_students:
            return ""
        handed_in = {key for handin in handins for key in loose_ids(handin.student)}
        hits = Counter(
            column
            for person in self._people
            for column, text in person.ids.items()
            if loose_ids(text) & handed_in
        )
        return max(filter(hits.get, id_columns()), key=hits.__getitem__, default="")


def _steps(column: str) -> list[tuple[Callable[[Person], set[str]], Callable[[Handin], set[str]]]]:
    """The keys by which a person and a handin are the same, surest first."""

    def words(*ids: str) -> set[str]:
        # Numbers of different kinds coincide by chance, and logins do not.
        return {key for each in ids if not each.isdigit() for key in loose_ids(each)}

    def names(handin: Handin) -> set[str]:
        # Where the platform's id is not on the roster, a namesake is someone else.
        return set() if column and handin.name else name_forms(handin.name or handin.student)

    return [
        (lambda p: {folded(p.ids.get(column, ""))}, lambda h: {folded(h.student)}),
        (lambda p: {p.ids.get(column, "")}, lambda h: {h.student}),
        (lambda p: loose_ids(p.ids.get(column, "")), lambda h: loose_ids(h.student)),
        (lambda p: words(*p.ids.values()), lambda h: words(h.student, h.email)),
        (lambda p: name_forms(p.name or p.ids.get("student", "")), names),
    ]
