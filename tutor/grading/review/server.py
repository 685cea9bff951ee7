"""The review page's HTTP server. It listens on loopback, and every request needs its token."""

import asyncio
import base64
import hashlib
import json
import secrets
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler

from tutor._core.errors import TutorError
from tutor.grading.records.review_store import ReviewConflictError
from tutor.grading.review.report_updater import ReportUpdater
from tutor.grading.review.service import ReviewService
from tutor.view.assets import read_bundle
from tutor.view.player import assets_html

MAX_REQUEST_BYTES = 2**20

_READ_METHODS = (
    *("list_exercises", "list_answers", "list_all_answers", "list_queue"),
    *("get_answer", "get_result"),
)
_WRITE_METHODS = (
    "save_review",
    "add_item",
    "update_item",
    "delete_item",
    "confirm_result",
    "reopen_result",
)


async def serve_review(directory: Path, port: int, on_ready: Callable[[str], None]) -> None:
    """Serve until cancelled. `on_ready` is called with the page's URL, which has the token."""
    with closing(ReviewService(directory)) as service:
        service.refresh()
        token, updater = secrets.token_urlsafe(24), ReportUpdater(directory)
        routes: Any = [("/", _PageHandler), (r"/api/(\w+)", _ApiHandler)]
        application = Application(
            routes, token=token, service=service, updater=updater, log_function=lambda _: None
        )
        sockets = bind_sockets(port, "127.0.0.1")
        server = HTTPServer(application, max_body_size=MAX_REQUEST_BYTES)
        server.add_sockets(sockets)
        updater.schedule_update()  # an earlier server may have been killed before its update
        try:
            on_ready(f"http://127.0.0.1:{sockets[0].getsockname()[1]}/?token={token}")
            await asyncio.Event().wait()
        finally:
            server.stop()


class _TokenHandler(RequestHandler):
    def prepare(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("X-Content-Type-Options", "nosniff")
        token = self.get_query_argument("token", "")
        if not secrets.compare_digest(token.encode(), self.settings["token"].encode()):
            self.send_failure(403, "The token is wrong. Open the URL that `tutor review` printed.")

    def send_failure(self, status: int, message: str) -> None:
        self.set_status(status)
        self.finish({"error": message})


class _PageHandler(_TokenHandler):
    def get(self) -> None:
        script = read_bundle("grading/review/client/review.bundle.js")
        player_script = assets_html().removeprefix("<script>").removesuffix("</script>")
        # Only these two scripts can run, in the page and in the frame that shows a student's run.
        self.set_header(
            "Content-Security-Policy",
            f"default-src 'none'; script-src {_hash_script(script)} {_hash_script(player_script)}; "
            "style-src 'unsafe-inline'; img-src data:; connect-src 'self'; form-action 'none'; "
            "base-uri 'none'; frame-ancestors 'none'",
        )
        page = read_bundle("grading/review/client/review.html")
        style = read_bundle("grading/review/client/review.bundle.css")
        self.finish(page.replace("/* style */", style).replace("/* script */", script))


class _ApiHandler(_TokenHandler):
    def post(self, method: str) -> None:
        service: ReviewService = self.settings["service"]
        updater: ReportUpdater = self.settings["updater"]
        if method == "get_report_status":
            self.finish({"value": updater.get_status()})
        elif method == "get_player_script":
            self.finish({"value": assets_html()})
        elif method in (*_READ_METHODS, *_WRITE_METHODS):
            try:
                if service.refresh():
                    updater.schedule_update()
                value = getattr(service, method)(**json.loads(self.request.body))
            except ReviewConflictError as error:
                self.send_failure(409, str(error))
            except (TutorError, ValidationError, json.JSONDecodeError) as error:
                self.send_failure(400, str(error))
            else:
                if method in _WRITE_METHODS:
                    updater.schedule_update()
                self.finish({"value": value})
        else:
            self.send_failure(404, f"There is no method {method!r}.")


def _hash_script(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
