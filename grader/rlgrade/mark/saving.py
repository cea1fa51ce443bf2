"""Turns a form of the page into an entry of the log of marks."""

import secrets
from dataclasses import replace

from werkzeug.datastructures import MultiDict

from rlgrade.output.roll import Roll
from rlgrade.policy.mark_log import Logged
from rlgrade.policy.markbook import EVERYONE
from rlgrade.policy.marking import ACCEPTED
from rlgrade.sheets.read import read_number

MAX_TEXT = 10_000


def read_form(form: "MultiDict[str, str]", roll: Roll, marker: str) -> Logged:
    """Raise ValueError, in words for the marker, if it cannot be saved."""
    entry = Logged(
        form.get("column", ""),
        form.get("text", "").replace("\r\n", "\n").strip(),
        tuple(dict.fromkeys(form.getlist("items"))),
        student=form.get("student", ""),
        attempt=form.get("attempt", ""),
        by=marker,
        replaces=tuple(map(int, form.get("replaces", "").split())),
    )
    _confirm_cell(entry, roll)
    if "choose" in form:
        return _chosen(entry, int(form["choose"]), roll)
    if len(entry.text) > MAX_TEXT:
        raise ValueError(f"the text is over {MAX_TEXT:,} characters")
    if not set(entry.items) <= {item.column for item in roll.marking.rubric(entry.column)}:
        raise ValueError("an item has been removed from the rubric. Load the page again.")
    if entry.column.startswith("item "):
        return _item(entry, form, roll)
    roll.marking.score(entry)
    return entry


def _confirm_cell(entry: Logged, roll: Roll) -> None:
    code, written = roll.assignment.questions, roll.assignment.settings.written
    if entry.student == EVERYONE:
        kind, question, *_ = [*entry.column.split(" "), ""]
        known = (kind == "group" and question in code) or (kind == "item" and question in written)
    elif entry.student in roll.stems:
        comments = [f"{name} comment".strip() for name in ("", *code, *written)]
        known = entry.column in (*roll.marking.limits, *comments, ACCEPTED)
    else:
        raise ValueError(f"{entry.student} is no longer the id of anyone in this class")
    if not known:
        raise ValueError(f"there is no {entry.column!r} to mark")


def _chosen(entry: Logged, serial: int, roll: Roll) -> Logged:
    """The side of a conflict that the marker has picked."""
    for each in roll.book.history[entry.student]:
        if (each.serial, each.column) == (serial, entry.column):
            return replace(
                each, student=entry.student, by=entry.by, from_file=False, replaces=entry.replaces
            )
    raise ValueError("that is not one of the marks in conflict")


def _item(entry: Logged, form: "MultiDict[str, str]", roll: Roll) -> Logged:
    question = entry.column.split(" ")[1]
    if entry.column == f"item {question} new":
        if entry.blank:
            raise ValueError("a new item needs a description")
        entry = replace(entry, column=f"item {question} {secrets.token_hex(4)}")
    if entry.blank:
        marks = (mark for each in roll.stems for mark in roll.book.standing(each, question))
        if any(entry.column in mark.items for mark in marks):
            raise ValueError("an item that is in use cannot be removed. Give it 0 points.")
        return entry
    given, most = form.get("points", "").strip(), roll.assignment.settings.written[question]
    size = read_number(given.removeprefix("-"))
    if size is None or size > most:
        raise ValueError(f"an item needs a number of points from -{most:g} to {most:g}")
    return replace(entry, points=-size if given.startswith("-") else size, shown="shown" in form)
