"""Lets in only the person who started the page.

The secret is in the address and not in a cookie, since a browser would send a cookie to every
port of 127.0.0.1, another user's included.
"""

import hmac
import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.wrappers import Request, Response

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
REFUSAL = "Open the whole address that `rlgrade mark` printed. Each start gives a new one."


def guarded(app: WSGIApplication, token: str) -> WSGIApplication:
    """Serve `app` under /token/."""

    def serve(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        given, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        known = hmac.compare_digest(given.encode(), token.encode())
        if not (known and slash and _from_our_page(Request(environ))):
            return Response(REFUSAL, 403, HEADERS)(environ, start)
        return app(environ | {"SCRIPT_NAME": f"/{token}", "PATH_INFO": f"/{rest}"}, start)

    return serve


def _from_our_page(request: Request) -> bool:
    host = request.headers.get("Host", "")
    # Any port, so that it can be reached through ssh -L.
    if not re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host):
        return False
    if request.origin is None:
        return request.method in ("GET", "HEAD")
    return request.origin == f"http://{host}"
