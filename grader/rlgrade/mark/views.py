"""The screens. A form posts to the screen that it is on, and gets that screen's changing parts."""

import mimetypes
from collections.abc import Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

from flask import abort, redirect, render_template, request
from werkzeug.wrappers import Response

from rlgrade.mark.equations import markdown_html
from rlgrade.mark.graded_class import GradedClass, next_after
from rlgrade.mark.listing import listings
from rlgrade.output.digest import Digest, Group
from rlgrade.output.feedback import feedback_page
from rlgrade.policy.groups import group_of
from rlgrade.policy.students import ClassMember
from rlgrade.sheets.people import folded

T = TypeVar("T")

# An SVG could run a script if it were opened in a tab.
INLINE = ("image/png", "image/jpeg", "image/gif", "image/webp")


def link(screen: str, **query: str) -> str:
    return f"{screen}?{urlencode(query)}" if query else screen


def is_inline(name: str) -> bool:
    return mimetypes.guess_type(name)[0] in INLINE


class Screens:
    def __init__(self, graded: GradedClass) -> None:
        self._graded = graded

    def overview(self) -> str:
        graded = self._graded
        digest = graded.digest()
        return self._render(
            "overview.html",
            progress={name: self._marked(name) for name in graded.assignment.settings.written},
            held=[line for line in digest.lines if line.grade.held],
            groups=_groups(digest),
            ungraded=len(graded.students) - len(digest.lines),
        )

    def written(self) -> str | Response:
        graded, question = self._graded, request.args.get("question", "")
        if question not in graded.assignment.settings.written:
            abort(404, f"There is no written question called {question}.")
        if "student" not in request.args:
            last = request.args.get("after", "")
            found = next_after(graded.authors, last, lambda s: not graded.is_marked(s, question))
            if not found and last:
                return _go("")
            first = found or graded.authors[0]
            return _go(link("written", question=question, student=first.id))
        student, shown = self._student(), {}
        if request.method == "GET":
            answers = graded.answers(student)
            shown = {name: markdown_html(answers.get(name, "")) for name in (question, "")}
        return self._render(
            "written.html",
            student=student,
            question=question,
            answers=shown,
            marked=self._marked(question),
            neighbours=_neighbours(graded.authors, student),
        )

    def student(self) -> str | Response:
        graded = self._graded
        if "student" not in request.args:
            found = next_after(graded.roll.students, request.args.get("after", ""), graded.is_held)
            return _go(link("student", student=found.id) if found else "")
        student = self._student()
        result = graded.result(student)
        return self._render(
            "student.html",
            student=student,
            result=result,
            grade=result and graded.roll.grade(student, result),
            neighbours=_neighbours(graded.roll.students, student),
        )

    def students(self) -> str | Response:
        wanted = folded(request.args.get("find", "").strip())
        lines = [line for line in self._graded.digest().lines if wanted in folded(line.grade.label)]
        exact = [line for line in lines if wanted == folded(line.student.id)] or lines
        if wanted and len(exact) == 1:
            return _go(link("student", student=exact[0].student.id))
        return self._render("students.html", lines=lines)

    def group(self) -> str | Response:
        groups = _groups(self._graded.digest())
        name = request.args.get("group")
        group = next((each for each in groups if name in (None, each.name)), None)
        if not group:
            return _go("")
        members = [line.student for line in group.lines]
        student = self._student() if "student" in request.args else members[0]
        return self._render(
            "group.html",
            group=group,
            following=_neighbours(groups, group)[1],
            student=student,
            result=self._graded.result(student),
            neighbours=_neighbours(members, student),
        )

    def feedback(self) -> Response:
        """The student's page, as the marks stand now."""
        graded, student = self._graded, self._student()
        result = graded.result(student) or abort(404, "This work has not been graded yet.")
        page = feedback_page(result, graded.assignment, graded.roll.grade(student, result))
        policy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox"
        return Response(page, headers={"Content-Security-Policy": policy}, mimetype="text/html")

    def file(self) -> Response:
        """A picture is shown. Anything else is only ever downloaded."""
        name = request.args.get("name", "")
        data = self._graded.files(self._student()).get(name)
        if data is None:
            abort(404, "No such file was handed in.")
        kind = mimetypes.guess_type(name)[0] if is_inline(name) else "application/octet-stream"
        response = Response(data, mimetype=kind)
        response.headers["Content-Security-Policy"] = "default-src 'none'; sandbox"
        if not is_inline(name):
            plain = name.rpartition("/")[2].encode("ascii", "replace").decode()
            response.headers.set("Content-Disposition", "attachment", filename=plain)
        return response

    def _student(self) -> ClassMember:
        wanted = request.args.get("student", "")
        return self._graded.students.get(wanted) or abort(404, f"{wanted} is not in this class.")

    def _marked(self, question: str) -> int:
        return sum(self._graded.is_marked(each, question) for each in self._graded.authors)

    def _render(self, template: str, **values: Any) -> str:
        roll = self._graded.roll
        return render_template(
            template,
            graded=self._graded,
            assignment=roll.assignment,
            roll=roll,
            book=roll.book,
            marking=roll.marking,
            whole=request.method == "GET",
            listings=listings,
            group_of=group_of,
            **values,
        )


def _go(screen: str) -> Response:
    return redirect(f"{request.script_root}/{screen}")


def _groups(digest: Digest) -> list[Group]:
    return sorted([*digest.groups(True), *digest.groups(False)], key=lambda g: -len(g.lines))


def _neighbours(items: Sequence[T], item: T) -> tuple[T | None, T | None]:
    if item not in items:
        return None, None
    at = items.index(item)
    return items[at - 1] if at else None, items[at + 1] if at + 1 < len(items) else None
