"""The web application: which screen is where, and what happens around each request."""

from pathlib import Path
from wsgiref.types import WSGIApplication

import jinja2
from flask import Flask, g, render_template, request
from markupsafe import Markup
from werkzeug.wrappers import Response

from rlgrade.errors import UserError
from rlgrade.mark.graded_class import GradedClass
from rlgrade.mark.guard import HEADERS, guarded
from rlgrade.mark.saving import read_form
from rlgrade.mark.updater import Updater
from rlgrade.mark.views import Screens, is_inline, link
from rlgrade.output.pages import FILTERS, TEMPLATES

MAX_REQUEST = 2**20


def marking_app(graded: GradedClass, updater: Updater, token: str, marker: str) -> WSGIApplication:
    """It must be given one request at a time."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST
    app.jinja_options = {
        "loader": jinja2.FileSystemLoader([Path(__file__).with_name("templates"), TEMPLATES]),
        "undefined": jinja2.StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
        "finalize": _encodable,
    }
    app.jinja_env.filters.update(FILTERS)
    app.jinja_env.tests["picture"] = is_inline
    app.jinja_env.globals.update(link=link, updater=updater)

    screens = Screens(graded)
    app.add_url_rule("/", view_func=screens.overview)
    for screen in (screens.students, screens.feedback, screens.file):
        app.add_url_rule(f"/{screen.__name__}", view_func=screen)
    for screen in (screens.written, screens.student, screens.group):
        app.add_url_rule(f"/{screen.__name__}", view_func=screen, methods=["GET", "POST"])

    @app.get("/style.css")
    def style() -> Response:
        return Response(render_template("style.css"), mimetype="text/css")

    @app.get("/status")
    def status() -> str:
        return render_template("status.html", graded=graded)

    @app.before_request
    def catch_up_and_save() -> Response | None:
        before = (graded.roll, graded.roll.book.serial)
        graded.refresh(whole=request.method == "GET" and request.endpoint != "status")
        if request.method == "POST" and request.endpoint:
            try:
                entry = read_form(request.form, graded.roll, marker)
            except ValueError as error:
                return Response(str(error), 400)
            g.saved = graded.roll.book.add([entry])
            graded.roll.refresh()
        if (graded.roll, graded.roll.book.serial) != before:
            updater.ask()
        return None

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        if "saved" in g:
            response.headers["Saved-As"] = str(g.saved)
        return response

    @app.errorhandler(UserError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> Response:
        return Response(str(error), 500)

    return guarded(app, token)


def _encodable(value: object) -> object:
    """Students' text may hold anything, such as half of a surrogate pair."""
    if isinstance(value, str):
        text = value.encode(errors="replace").decode()
        return Markup(text) if isinstance(value, Markup) else text
    return value
