"""The dashboard while PostgreSQL is away."""

from contextlib import closing

import httpx

from atlas_core.store.database import Database
from atlas_core.store.grants import Grants
from atlas_core.ui.frame import PAGES
from tests.support.app import PATIENCE, eventually
from tests.support.databases import PASSWORD
from tests.team.servers import ADMIN, drawn, free_port, proxy_variables


def test_every_page_says_so_and_recovers(postgres_location, postgres, serve_atlas):
    port = free_port()
    server = serve_atlas(None, "--port", port, env=proxy_variables(f"http://127.0.0.1:{port}"))
    with closing(Database(postgres_location)) as db:
        Grants(db).set("person", "ana", "user", author="test")
    eventually(lambda: "Send a message" in drawn(port, "", {"X-User": "ana"}))

    def ready():
        return httpx.get(f"{server.url}/readyz", timeout=PATIENCE).is_success

    postgres.stop()
    eventually(lambda: not ready())
    for entry in PAGES:
        page = drawn(port, "" if entry.name == "chat" else entry.name, {"X-User": ADMIN})
        assert "cannot reach its database" in page, entry.name
        for unwanted in ("exception {", "could not draw", PASSWORD):
            assert unwanted not in page, entry.name
    for name in ("", "budgets"):
        page = drawn(port, name, {"X-User": "ana"})
        assert "cannot use its database" in page
        assert "postgresql" not in page

    postgres.start()
    eventually(ready)
    assert "its database" not in drawn(port, "log", {"X-User": ADMIN})
    assert "Traceback" not in server.output
