"""The product as users start it: the `atlas` command, its server, and pages with no browser."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

ATLAS = str(Path(sys.executable).with_name("atlas"))
PATIENCE = 120


def eventually(condition, timeout=PATIENCE):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.05)
    return value


def run_atlas(*arguments, env=None, **options):
    """Run a command to its end, and return the process with its output as text."""
    return subprocess.run(
        [ATLAS, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        **options,
    )


class Server:
    """A server process on the port that it prints."""

    def __init__(self, command, log, env=None, cwd=None):
        self._log = Path(log)
        with self._log.open("wb") as output:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, "PYTHONUNBUFFERED": "1", **(env or {})},
                cwd=cwd,
            )
        try:
            self.port = int(eventually(self._announced)[1])
        except BaseException:
            self.stop()
            raise
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def output(self):
        return self._log.read_text()

    def _announced(self):
        assert self.process.poll() is None, f"The server ended:\n{self.output}"
        return re.search(r"http://\S+:(\d+)(/v1)?\n", self.output)

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()


@pytest.fixture
def serve_atlas(home, tmp_path):
    """Start `atlas serve` on a free port and the test's home, with `settings` saved first."""
    servers = []

    def serve(settings=None, *arguments, env=None, command=None, cwd=tmp_path):
        if settings is not None:
            save_settings(settings)
        command = command or [ATLAS, "serve", "--port", "0", "--no-browser"]
        log = tmp_path / f"server-{len(servers)}.log"
        servers.append(Server([*command, *arguments], log, env, cwd))
        return servers[-1]

    yield serve
    for server in servers:
        server.stop()
        print(server.output)


def save_settings(settings):
    """Make `settings` a new revision in the test's home, as another process would."""
    from atlas_core.store.database import Database
    from atlas_core.store.location import Location
    from atlas_core.store.settings import SettingsHistory

    db = Database(Location.from_env())
    try:
        return SettingsHistory(db).save(settings, author="test", base=None)
    finally:
        db.close()


@pytest.fixture
def open_page(home):
    """Run pages/NAME.py in Streamlit's AppTest, on a real engine: `open_page.engine`."""
    from streamlit.testing.v1 import AppTest

    from atlas_core.common import paths
    from atlas_core.library.portal import Portal
    from atlas_core.server.lifespan import lifespan
    from atlas_core.ui import host

    def open_page(name, settings=None, **query):
        if settings is not None:
            save_settings(settings)
        open_page.engine.refresh()
        app = AppTest.from_file(str(paths.ROOT / "app.py"), default_timeout=PATIENCE)
        app.query_params.update(query)
        return app.switch_page(f"pages/{name}.py").run()

    portal = Portal()
    life = lifespan(None)
    portal.call(life.__aenter__())
    open_page.engine = host.current().engine
    yield open_page
    portal.call(life.__aexit__(None, None, None))
    portal.close()
