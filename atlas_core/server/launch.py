"""Runs the server in this process, as `atlas serve` does."""

import gc
import html
import importlib.util
import os
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn
from starlette.applications import Starlette
from starlette.types import ASGIApp

from atlas_core.access.sign_in import sign_in_from
from atlas_core.common import limits, paths
from atlas_core.server import socket_owner
from atlas_core.server.lifespan import lifespan
from atlas_core.server.listener import BACKLOG, listen
from atlas_core.server.local_only import is_loopback, url_of
from atlas_core.server.middleware import MIDDLEWARE
from atlas_core.server.peer import client_is_peer
from atlas_core.server.uvicorn_internals import HookedServer
from atlas_core.ui import host as hosts

if TYPE_CHECKING:
    # It loads Streamlit, which a gateway alone does without.
    from atlas_core.server.dashboard import DashboardAccess

# Longer than proxies and clients keep theirs, so that none sends on a connection as it closes.
_KEEP_ALIVE = 120


def serve(host: str, port: int, *, gateway_only: bool, open_browser: bool, grace: int) -> bool:
    """Serve until a signal ends it, and `grace` seconds more. Returns whether it started."""
    sign_in = sign_in_from(os.environ)
    with listen(host, port) as listener, ExitStack() as stack:
        port = listener.getsockname()[1]
        address = url_of(host, port)
        app, access = (gateway_app(), None) if gateway_only else _dashboard(host, port)

        def announce() -> None:
            if access:
                people = f", and people sign in at {sign_in.url}." if sign_in else ""
                print(f"Atlas is running at {address}{people}")
            if access and not sign_in:
                print(access.token.announcement(address))
            print(f"The gateway is at {address}/v1", flush=True)
            if access and open_browser and not sign_in:
                page = address
                if not (is_loopback(host) and socket_owner.system_can_tell()):
                    page = stack.enter_context(_page_leading_to(access.token.link(address)))
                threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()

        return run_server(app, listener, announce, grace)


def run_server(
    app: ASGIApp, listener: socket.socket, on_ready: Callable[[], None], grace: int
) -> bool:
    """Every serving process starts here, a worker too. Returns whether the app started."""
    # A worker's socket arrives inheritable, and an MCP server would keep the port open.
    listener.set_inheritable(False)
    config = uvicorn.Config(
        app,
        http="httptools",
        lifespan="on",
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_level="warning",
        backlog=BACKLOG,
        ws_max_size=limits.ATTACHMENT_BYTES,
        ws_per_message_deflate=False,
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=grace,
    )

    def started() -> None:
        _tune_garbage_collector()
        on_ready()

    # No connection holds a chat's answer, so its grace period has to begin with the server's.
    server = HookedServer(config, started, lambda: hosts.current().chat.aclose(grace))
    return server.run_until_signal(listener)


def gateway_app(metrics_folder: str | None = None) -> ASGIApp:
    """The gateway with no dashboard. A worker names the folder of all workers' metrics."""
    life = partial(lifespan, dashboard=False, metrics_folder=metrics_folder)
    return Starlette(middleware=MIDDLEWARE, lifespan=life)


def _tune_garbage_collector() -> None:
    """Keeps full collections, which stop every stream, short and rare.

    The modules never become garbage, and one agent's turn makes thousands of objects that are
    freed without the collector.
    """
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000, 3, 3)


@contextmanager
def _page_leading_to(link: str) -> Iterator[str]:
    """A private file for the browser to open, because any account can read its command line."""
    with tempfile.TemporaryDirectory(prefix="atlas-") as folder:
        page = Path(folder, "open.html")
        page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(link)}">')
        yield page.as_uri()


def _dashboard(host: str, port: int) -> tuple[ASGIApp, "DashboardAccess"]:
    from atlas_core.server import streamlit_internals

    # By its path: a module named "app" may well be the user's own.
    spec = importlib.util.spec_from_file_location("atlas_app", paths.ROOT / "app.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    streamlit_internals.set_address(host, port)
    module.access.prints_link = False
    return client_is_peer(module.app), module.access
