"""`atlas serve --gateway-only --workers N`, with real processes and OpenAI's client."""

import os
import signal
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import openai
import pytest
from prometheus_client.parser import text_string_to_metric_families

from atlas_core.providers.scripted import Fail, Say
from atlas_core.records.log_filter import LogFilter
from atlas_core.store.database import Database
from atlas_core.store.gateway_keys import GatewayKeys
from atlas_core.store.location import Location
from atlas_core.store.log.rows import newest
from atlas_core.store.settings import SettingsHistory
from tests.support.app import ATLAS, PATIENCE, eventually, run_atlas
from tests.support.budgets import PRICES, costing, daily
from tests.support.provider import chain_settings
from tests.team.servers import listens

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="--workers needs Linux.")

WORKERS = ("--gateway-only", "--workers", 2)
#: For --tools: it notes which process served each call, and starts only without a file "broken".
NOTING = """
import os, pathlib
from atlas_core.events import CallFinished

if pathlib.Path("broken").exists():
    raise ValueError("not today")

def note(event):
    if isinstance(event, CallFinished):
        with open("served", "a") as file:
            print(os.getpid(), file=file)

listeners = [note]
"""


class Cluster:
    """A running server, and a client each of whose calls opens a new connection."""

    def __init__(self, server, folder, db):
        self.server, self.folder, self.db = server, folder, db
        self.key = GatewayKeys(db).create("app", author="test")

    def client(self, key=None):
        address = f"{self.server.url}/v1"
        return openai.OpenAI(base_url=address, api_key=key or self.key, max_retries=0)

    def ask(self, model="default", key=None):
        """The call's status."""
        messages = [{"role": "user", "content": "Hi"}]
        try:
            with self.client(key) as client:
                client.chat.completions.create(model=model, messages=messages, max_tokens=100)
        except openai.APIStatusError as error:
            return error.status_code
        return 200

    def served(self):
        """The number of calls, by the worker's process id."""
        return Counter(map(int, (self.folder / "served").read_text().split()))

    def ask_until_served_by(self, processes):
        eventually(lambda: self.ask() == 200 and len(self.served()) == processes)
        return self.served()

    def end_worker(self, process, number):
        """Waits until it is gone, since a connection may reach it while it dies."""
        os.kill(process, number)
        eventually(lambda: f"Worker {process} ended" in self.server.output)

    def metric(self, name):
        """Its sum over all labels, which several scrapes must agree on."""
        sums = set()
        for _ in range(6):
            text = httpx.get(f"{self.server.url}/metrics", headers={"x-api-key": self.key}).text
            families = text_string_to_metric_families(text)
            sums.add(sum(s.value for each in families for s in each.samples if s.name == name))
        [total] = sums
        return total

    def logged(self):
        return [row.kind for row in newest(self.db, LogFilter(types=("call",)))]


@pytest.fixture
def serve_workers(serve_atlas, tmp_path):
    (tmp_path / "noting.py").write_text(NOTING)
    (tmp_path / "tmp").mkdir()
    databases = []

    def serve(settings, *arguments, env=None, **options):
        env = {"TMPDIR": str(tmp_path / "tmp"), **(env or {})}
        arguments = (*WORKERS, "--tools", "noting.py", *arguments)
        server = serve_atlas(settings, *arguments, env=env, **options)
        databases.append(Database(Location.from_env()))
        return Cluster(server, tmp_path, databases[-1])

    yield serve
    for db in databases:
        db.close()


def is_running(process):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def test_metrics_count_every_workers_calls_also_after_one_is_killed(serve_workers, serve_provider):
    cluster = serve_workers(chain_settings(serve_provider("Hello")))
    served = cluster.ask_until_served_by(2)
    assert cluster.metric("atlas_calls_total") == served.total()

    killed, survivor = served
    (cluster.folder / "broken").touch()
    cluster.end_worker(killed, signal.SIGKILL)
    eventually(lambda: "Another starts in 1 s" in cluster.server.output)
    assert "not today" in cluster.server.output
    assert {cluster.ask() for _ in range(10)} == {200}
    assert cluster.served()[survivor] == served[survivor] + 10
    assert cluster.metric("atlas_calls_total") == served.total() + 10

    (cluster.folder / "broken").unlink()
    served = cluster.ask_until_served_by(3)
    for name in ("atlas_calls_total", "atlas_attempts_total", "atlas_call_duration_seconds_count"):
        assert cluster.metric(name) == served.total()
    assert cluster.metric("atlas_database_up") == 1


def test_a_hung_worker_is_replaced_and_an_idle_one_is_not(serve_workers, serve_provider):
    cluster = serve_workers(chain_settings(serve_provider("Hello")))
    hung, idle = cluster.ask_until_served_by(2)
    cluster.end_worker(hung, signal.SIGSTOP)

    cluster.ask_until_served_by(3)
    assert is_running(idle)
    assert cluster.server.output.count("was blocked for 30 s") == 1


def test_the_logs_backlog_is_that_of_the_living_workers(serve_workers, serve_provider):
    cluster = serve_workers(chain_settings(serve_provider("Hello")))
    cluster.ask_until_served_by(2)
    eventually(lambda: len(cluster.logged()) == cluster.served().total())
    before = cluster.served()

    def backlog_is(calls):
        # Each call has a row of its own, and one for its attempt.
        with suppress(ValueError):
            return cluster.metric("atlas_log_rows_waiting") == 2 * calls.total()

    with cluster.db.write():
        eventually(lambda: cluster.ask() == 200 and len(cluster.served() - before) == 2)
        waiting = cluster.served() - before
        eventually(lambda: backlog_is(waiting))
        killed, _ = waiting.popitem()
        cluster.end_worker(killed, signal.SIGKILL)
        eventually(lambda: backlog_is(waiting))


def test_workers_share_budgets_limits_breakers_alerts_and_stored_responses(
    location, serve_workers, serve_provider, webhook, tmp_path
):
    well, down = serve_provider(costing(100)), serve_provider(Fail("auth"))
    settings = chain_settings(
        well,
        down,
        model=PRICES,
        chains={"default": {"models": ["a/model"]}, "shaky": {"models": ["b/model", "a/model"]}},
        budgets={"small": daily(per="key", only=["capped"], usd=1)},
    )
    (tmp_path / "atlas.toml").write_text(settings.to_toml())
    cluster = serve_workers(
        None, "--config", "atlas.toml", env={"ATLAS_ALERT_URL": webhook.address}
    )
    keys, history = GatewayKeys(cluster.db), SettingsHistory(cluster.db)
    assert history.latest_number() == 2  # The first start's, and the file's.

    def burst(key):
        with ThreadPoolExecutor(8) as pool:
            return Counter(pool.map(lambda _: cluster.ask(key=key), range(40)))

    assert burst(keys.create("capped", author="test"))[200] == well.count == 10
    assert len(cluster.served()) == 2
    statuses = burst(keys.create("limited", author="test", rpm=20))
    assert 18 <= statuses[200] <= 22
    assert statuses.keys() == {200, 429}

    response = None
    for _ in range(10):
        with cluster.client() as client:
            earlier = {"previous_response_id": response.id} if response else {}
            response = client.responses.create(model="default", input="Go on", **earlier)
    assert len(well.requests[-1].messages) == 19

    assert cluster.ask("shaky") == 200
    eventually(lambda: webhook.notices)
    time.sleep(2)  # A breaker reaches the other processes within that.
    assert {cluster.ask("shaky") for _ in range(20)} == {200}
    assert down.count == 1

    cluster.server.stop()
    titles = Counter(notice["title"] for notice in webhook.notices)
    assert set(titles.values()) == {1}
    assert "Traceback" not in cluster.server.output


@pytest.mark.parametrize("stop", ["SIGTERM", "Ctrl-C", "SIGKILL"])
def test_however_the_supervisor_ends_answers_finish_and_nothing_is_left(
    stop, serve_workers, serve_provider
):
    provider, go_on = serve_provider("Hello"), threading.Event()
    # In a process group of its own, as a shell would start it.
    command = ["setsid", ATLAS, "serve", "--port", 0]
    cluster = serve_workers(chain_settings(provider), command=command)
    served, supervisor = cluster.ask_until_served_by(2), cluster.server.process
    provider.script(Say("Hello", delay=go_on))
    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(lambda _: cluster.ask(), range(8))
        provider.wait_for(requests=served.total() + 8)
        if stop == "Ctrl-C":
            os.killpg(supervisor.pid, signal.SIGINT)
        else:
            supervisor.send_signal(getattr(signal, stop))
        eventually(lambda: not listens(cluster.server.port))
        go_on.set()

    assert list(statuses) == [200] * 8
    assert supervisor.wait(PATIENCE) == (-signal.SIGKILL if stop == "SIGKILL" else 0)
    eventually(lambda: not any(map(is_running, served)))
    assert cluster.logged() == ["ok"] * (served.total() + 8)
    assert list((cluster.folder / "tmp").iterdir()) == []
    assert "Traceback" not in cluster.server.output


def test_a_second_server_cannot_join_the_port(serve_atlas):
    server = serve_atlas(None, *WORKERS)
    for arguments in (WORKERS, ["--gateway-only"]):
        second = run_atlas("serve", "--port", server.port, *arguments)
        assert second.returncode == 1
        assert "Address already in use" in second.stderr


def test_a_wrong_set_up_is_explained_once(home):
    home.write_text("a file, where the folder should be")
    done = run_atlas("serve", "--port", 0, *WORKERS)
    assert (done.returncode, done.stdout) == (1, "")
    assert sum(str(home) in line for line in done.stderr.splitlines()) == 1
    assert "Traceback" not in done.stderr


def test_the_dashboard_has_no_workers(home):
    done = run_atlas("serve", "--port", 0, "--no-browser", "--workers", 2)
    assert done.returncode == 1
    assert "--workers needs --gateway-only" in done.stderr
