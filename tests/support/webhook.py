"""A webhook on loopback that keeps the notices it is sent."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest

from tests.support.app import eventually

SECRET_PATH = "/hook-5ecre7-t0ken"


class Webhook:
    def __init__(self):
        #: The decoded bodies of all requests, whatever they were answered with.
        self.notices = []
        #: Their methods and paths.
        self.lines = []
        self.status = 200
        #: The body of its answers; by default, the path that was asked for.
        self.answer = None
        #: Clear it to hold the answers back.
        self.answering = threading.Event()
        self.answering.set()
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                status = hook.status
                body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
                hook.lines.append(f"{self.command} {self.path}")
                hook.notices.append(json.loads(body) if body[:1] == "{" else dict(parse_qsl(body)))
                hook.answering.wait()
                with suppress(OSError):
                    self.send_response(status)
                    self.end_headers()
                    self.wfile.write(hook.answer or self.path.encode())

            do_DELETE = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        #: For Apprise.
        self.address = f"json://127.0.0.1:{self.port}{SECRET_PATH}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def titled(self, title):
        return [notice for notice in self.notices if notice["title"] == title]

    def wait_for(self, title):
        return eventually(lambda: self.titled(title))[0]

    def stop(self):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()


@pytest.fixture
def webhook():
    hook = Webhook()
    yield hook
    hook.stop()
