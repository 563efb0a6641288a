import resource
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from atlas_core.providers.scripted import Fail
from atlas_core.store import database
from tests.support.app import eventually, save_settings
from tests.support.budgets import costing


@contextmanager
def locked(site):
    with closing(sqlite3.connect(site.db.name, timeout=60, isolation_level=None)) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def full(site):
    """The kernel refuses the server's every write to a file."""
    if not hasattr(resource, "prlimit"):
        pytest.skip("Only Linux can limit the size of another process's files.")
    process = site.server.process.pid
    before = resource.prlimit(process, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    try:
        yield
    finally:
        resource.prlimit(process, resource.RLIMIT_FSIZE, before)


def refused_for_storage(response):
    return (response.status_code, response.json()["error"]["code"]) == (503, "storage")


@pytest.mark.parametrize("trouble", [locked, full])
def test_a_database_in_trouble_refuses_what_it_must_and_loses_nothing(
    trouble, sqlite_location, site_at
):
    site, release = site_at(sqlite_location), threading.Event()
    site.provider.script(costing(300, delay=release), costing(300))
    server = site.start()

    with ThreadPoolExecutor() as pool:
        under_way = pool.submit(site.call, "capped")
        site.provider.wait_for(requests=1)
        with trouble(site):
            release.set()
            refusals = [
                pool.submit(site.call, "capped"),
                pool.submit(site.act, "send", conversation="talk", text="Refused"),
                pool.submit(site.act, "save", note="Refused"),
            ]
            free = [site.call(stream=number % 2 == 0) for number in range(20)]

            assert [response.status_code for response in free] == [200] * 20
            assert under_way.result().status_code == 200
            assert all(refused_for_storage(refusal.result()) for refusal in refusals)
            assert site.asked_by("capped") == 1

    eventually(lambda: len(site.logged("attempt")) == 21 and site.spent() == 1)
    assert site.call("capped").status_code == 200
    assert site.act("save", note="Saved").json() == 2
    assert site.act("send", conversation="talk", text="Sent").status_code == 200
    eventually(lambda: site.said("talk") == ["Sent", "Hello"])
    server.stop()
    assert "Traceback" not in server.output

    site.start(acting=False)
    assert (len(site.logged("attempt")), site.spent()) == (site.provider.count, 2)
    assert site.call("capped").status_code == 200


@pytest.mark.parametrize("trouble", [locked, full])
def test_breakers_open_and_close_while_the_database_is_in_trouble(
    trouble, sqlite_location, site_at
):
    site = site_at(sqlite_location)
    save_settings(site.settings.edited({("breaker", "reset_timeout"): 0.1}))
    site.provider.script(Fail("quota"), "Back again")
    site.start()

    with trouble(site):
        assert site.call().status_code == 503
        eventually(lambda: site.call().status_code == 200)
        assert [site.call().status_code for _ in range(5)] == [200] * 5

    eventually(lambda: len(site.logged("breaker")) >= 3)
    assert [row.detail["state"] for row in site.logged("breaker")] == [
        "open",
        "half_open",
        "closed",
    ]


def test_chats_that_wait_for_a_locked_database_hold_up_no_call(sqlite_location, site_at):
    """A call looks up its price and address in threads, which waiting writes must leave free."""
    site = site_at(sqlite_location)
    by_name = site.provider.base_url.replace("127.0.0.1", "localhost")
    changes = {("providers", "a", "base_url"): by_name, ("retry", "max_attempts"): 1}
    save_settings(site.settings.edited(changes))
    site.start()

    with ThreadPoolExecutor(90) as pool, locked(site):
        sends = [pool.submit(site.act, "send", conversation=n, text="Hi") for n in range(90)]
        eventually(lambda: any(send.done() for send in sends))

        assert site.call().status_code == 200
        assert sum(send.done() for send in sends) < 80


def test_a_server_starts_while_another_program_locks_its_database(sqlite_location, site_at):
    site = site_at(sqlite_location)

    with locked(site):
        site.start(acting=False)
        assert site.call().status_code == 200

    eventually(lambda: site.logged("attempt"))


def test_a_long_queue_of_writes_is_not_taken_for_a_locked_database(sqlite_location, monkeypatch):
    monkeypatch.setattr(database, "LOCK_SECONDS", 1.5)

    def write(number):
        with db.write():
            time.sleep(0.1)
        return number

    with closing(database.Database(sqlite_location)) as db, ThreadPoolExecutor(30) as pool:
        assert list(pool.map(write, range(30))) == list(range(30))
