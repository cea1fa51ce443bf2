"""A server for the lab that only this machine can reach."""

from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from typing import Any

from rlgrade_tools.lab.runtime import LabError
from rlgrade_tools.lab.site import Site

# Stated here because `mimetypes` asks the Windows registry, which may call a script plain text.
CONTENT_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".mjs": "text/javascript",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".wasm": "application/wasm",
    ".zip": "application/zip",
}


class LabServer(ThreadingHTTPServer):
    """Serves `site` on 127.0.0.1. Port 0 takes any free port."""

    def __init__(self, site: Site, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise LabError(
                f"Cannot serve on port {port}: {error.strerror}. "
                "Stop the other lab if one is running, or choose another port with --port."
            ) from error
        self.site = site
        self.url = f"http://127.0.0.1:{self.server_port}/"


class _Handler(BaseHTTPRequestHandler):
    server: LabServer

    def do_GET(self) -> None:
        # A web page elsewhere could point its own name at 127.0.0.1, and then read the code.
        if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN, explain=f"Open {self.server.url}")
            return
        address = self.path.partition("?")[0].removeprefix("/") or "index.html"
        if address not in self.server.site:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        try:
            content = self.server.site[address]()
        except (OSError, LabError) as error:
            self._send(HTTPStatus.INTERNAL_SERVER_ERROR, "text/plain", str(error).encode())
        else:
            kind = CONTENT_TYPES.get(PurePosixPath(address).suffix, "application/octet-stream")
            self._send(HTTPStatus.OK, kind, content)

    def _send(self, status: HTTPStatus, kind: str, content: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        # A reload in the middle of a download closes the connection.
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the terminal quiet."""
