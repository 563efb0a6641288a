"""Bodies of any size pass whole through the buffer that a loop's connections share."""

import asyncio
import ssl
import threading
import tracemalloc
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

import pytest

from atlas_core.providers.http import HttpRequest

pytestmark = pytest.mark.integration


class Echo(BaseHTTPRequestHandler):
    """It is no asyncio server, whose own reads would count as allocations."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        if self.path != "/unsized":
            self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = self.path != "/open"
        if self.path == "/unsized" and isinstance(self.connection, ssl.SSLSocket):
            with suppress(OSError):
                self.connection.unwrap()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@pytest.fixture(params=["http", "https"])
def echo(request, transport, tls, tmp_path, monkeypatch):
    with Server(("127.0.0.1", 0), Echo) as server:
        if request.param == "https":
            monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
            server.socket = tls.wrap_socket(
                server.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()

        async def echo(path, body, pause=0):
            url = f"{request.param}://127.0.0.1:{server.server_port}/{path}"
            response = await transport.send(HttpRequest("POST", url, {}, body))
            chunks = []
            while chunk := await response.read():
                chunks.append(chunk)
                await asyncio.sleep(pause)
            response.close()
            return b"".join(chunks)

        yield echo
        server.shutdown()


async def test_a_small_reply_needs_no_large_allocation(echo):
    await echo("open", b"Connect")
    tracemalloc.start()
    try:
        assert await echo("open", b"Hello") == b"Hello"
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 128 * 1024


@pytest.mark.parametrize("path", ["closed", "unsized"])
async def test_large_replies_arrive_whole_when_the_server_closes_before_they_are_read(echo, path):
    sent = [Random(size).randbytes(size) for size in range(600_000, 3_000_000, 170_000)]
    echoes = (echo(path, body, pause=0.05) for body in sent)
    received = await asyncio.gather(*echoes, return_exceptions=True)
    assert [len(a) for a, b in zip(sent, received, strict=True) if a != b] == []
