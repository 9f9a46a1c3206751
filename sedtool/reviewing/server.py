"""The review page's web server. It listens on loopback, and answers only those who know its token.

The token is the first part of every path. A cookie would also go to other ports of this machine.
"""

import logging
import os
import re
import secrets
import socket
import sys
import webbrowser
from pathlib import Path
from threading import Thread
from typing import Annotated, Literal

import msgspec
from flask import Flask, Response, abort, jsonify, redirect, request
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Response as BaseResponse

from sedtool.core.errors import SedtoolError, UsageError
from sedtool.reviewing.views import ReviewViews

log = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
# Any port, since `ssh -L` may forward from another one.
LOCAL_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
LARGEST_REQUEST_BYTES = 2**16
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# Stated here, since Windows may have another type on record for scripts.
PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


class _Answer(msgspec.Struct):
    """A verdict from the page. Without a status, it is taken back."""

    number: int
    status: Literal["present", "absent", "unsure"] | None = None
    label: str | None = None
    onset: float | None = None
    offset: float | None = None


class _Display(msgspec.Struct):
    """The query of a picture or a sound."""

    zoom: Annotated[int, msgspec.Meta(ge=-3, le=3)] = 0
    slowed: Annotated[int, msgspec.Meta(ge=1, le=20)] = 1
    full_range: bool = False
    tile: bool = False


class _QuietHandler(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log(self, type: str, message: str, *args: object) -> None:
        """Keep requests, and so the token, off the terminal."""


class ReviewServer:
    """Serves the page at `url`, from `run` until Finish is pressed or `stop` is called."""

    def __init__(self, views: ReviewViews, *, port: int = 0) -> None:
        self._views, self._token = views, secrets.token_urlsafe(24)
        self._tickets: set[str] = set()
        if not 0 <= port < 2**16:
            raise UsageError(f"--port is {port}; give a number up to 65535")
        try:
            listening = socket.create_server((LOOPBACK, port))
        except OSError as error:
            fact = os.strerror(error.errno or 0).lower()
            raise UsageError(f"--port {port}: cannot be used ({fact}); give another") from None
        with listening:
            self.port = listening.getsockname()[1]
            options: dict = {"request_handler": _QuietHandler, "fd": listening.fileno()}
            self._server = make_server(LOOPBACK, self.port, self._app(), threaded=True, **options)
        self.url = f"http://{LOOPBACK}:{self.port}/{self._token}/"

    def run(self, *, browser: bool = False) -> None:
        """Say where the page is, open it if asked and there is a screen, and serve it."""
        log.warning("review at %s (Finish or Ctrl-C ends it)", self.url)
        if "SSH_CONNECTION" in os.environ:
            log.info("from your own machine: ssh -L %d:%s:%d HOST", self.port, LOOPBACK, self.port)
        elif browser and _has_screen():
            Thread(target=webbrowser.open, args=[self.single_use_url()], daemon=True).start()
        self._server.serve_forever(poll_interval=0.1)

    def stop(self) -> None:
        self._server.shutdown()

    def single_use_url(self) -> str:
        """An address that leads to the page once. Other users can read a browser's arguments."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return self.url.replace(self._token, ticket)

    def _check_request(self) -> BaseResponse | None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        # Browsers name the origin of every POST, and of any script's request to another site.
        own_origin = origin == f"http://{host}" or (origin is None and request.method == "GET")
        if not LOCAL_HOST.fullmatch(host) or not own_origin:
            abort(403, "Only the review page itself, on localhost, may ask this.")
        given = request.path.split("/")[1]
        if given in self._tickets:
            self._tickets.remove(given)
            return redirect(f"/{self._token}/")
        if not secrets.compare_digest(given.encode(errors="replace"), self._token.encode()):
            abort(403, "Open the whole address that sedtool review printed.")
        return None

    def _app(self) -> Flask:
        app, views, root = Flask(__name__, static_folder=None), self._views, f"/{self._token}"
        app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST_BYTES
        app.before_request(self._check_request)
        files = {
            path.name: (path.read_bytes(), PAGE_TYPES[path.suffix])
            for path in Path(__file__).with_name("page").iterdir()
            if path.suffix in PAGE_TYPES
        }

        def display(number: int) -> _Display:
            if number not in views.session.candidates:
                abort(404)
            return msgspec.convert(request.args.to_dict(), _Display, strict=False)

        @app.get(f"{root}/")
        @app.get(f"{root}/<name>")
        def page(name: str = "review.html") -> Response:
            content, mimetype = files.get(name) or abort(404)
            return Response(content, mimetype=mimetype)

        @app.get(f"{root}/overview")
        def overview() -> dict:
            return views.overview()

        @app.get(f"{root}/candidates/<int:number>")
        def candidate(number: int) -> dict:
            ask = display(number)
            return views.candidate(number, zoom=ask.zoom, full_range=ask.full_range, tile=ask.tile)

        @app.get(f"{root}/sounds/<int:number>")
        def sound(number: int) -> Response:
            ask = display(number)
            wav = views.sound(number, zoom=ask.zoom, full_range=ask.full_range, slowed=ask.slowed)
            return Response(wav, mimetype="audio/wav")

        @app.post(f"{root}/verdicts")
        def verdicts() -> dict:
            with views.session.file.batch():
                for answer in msgspec.json.decode(request.get_data(), type=list[_Answer]):
                    if answer.status is None:
                        views.session.withdraw(answer.number)
                    else:
                        views.session.judge(**msgspec.structs.asdict(answer))
            return views.progress()

        @app.post(f"{root}/finish")
        def finish() -> Response:
            response = jsonify(views.progress())
            response.call_on_close(self.stop)
            return response

        @app.errorhandler(SedtoolError)
        @app.errorhandler(OSError)
        @app.errorhandler(msgspec.DecodeError)
        def refuse(error: Exception) -> tuple[dict, int]:
            return {"error": str(error)}, 400

        @app.after_request
        def protect(response: Response) -> Response:
            response.headers.update(HEADERS)
            return response

        return app


def _has_screen() -> bool:
    """Whether a browser would get a window. Without one, Python starts a text browser."""
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())
