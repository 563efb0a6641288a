"""Calls in flight, as a server sees those of other processes."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from atlas_core.providers.scripted import Say
from atlas_core.resilience.models import InFlight
from atlas_core.store.in_flight import EXPIRY_SECONDS, InFlightPublisher, read_in_flight
from atlas_core.ui.health import impact, verdict, wording
from tests.support.app import eventually
from tests.support.provider import chain_settings


def never(model):
    return False


def test_health_adds_up_the_calls_of_programs_with_their_own_settings(
    start, serve_provider, location
):
    release = threading.Event()
    settings = chain_settings(serve_provider(Say("Hi", delay=release)))
    server, programs = start(), [start(own=settings), start(own=settings)]

    def seen():
        tile = server.tiles().get("a/model")
        return tile and tile.in_flight.count and tile.in_flight

    with ThreadPoolExecutor() as threads:
        began = time.monotonic()
        for program in (*programs, programs[0]):
            threads.submit(program.send)
        try:
            flying = eventually(lambda: (s := seen()) and s.count == 3 and s.oldest_wait > 1 and s)
            assert flying.oldest_wait < time.monotonic() - began
            assert impact.in_flight(server.health()).startswith("In flight: 3 attempts, oldest")
            assert "a/model" not in server.tiles(traffic="sandbox")
        finally:
            release.set()
    eventually(lambda: not seen())
    # Its process removed the row, which did not merely expire.
    eventually(lambda: not read_in_flight(server.engine.db, "live", time.time() - EXPIRY_SECONDS))


def test_an_idle_process_writes_nothing_and_a_busy_one_once_a_second(database, monkeypatch):
    writes, write = [], database.write
    monkeypatch.setattr(database, "write", lambda lock: writes.append(lock) or write(lock))
    publisher = InFlightPublisher(database)
    publisher.publish({}, never, 100)
    assert writes == []
    for wait in range(5):
        publisher.publish({"a/m": InFlight(2, wait)}, never, 100)
    assert (len(writes), read_in_flight(database, "live", 100)) == (1, {"a/m": InFlight(2, 0)})

    eventually(lambda: publisher.publish({}, never, 100) or len(writes) == 2)
    assert read_in_flight(database, "live", 100) == {}
    time.sleep(1)
    publisher.publish({}, never, 100)
    assert len(writes) == 2


def test_the_calls_of_a_dead_process_expire_and_are_removed(database):
    InFlightPublisher(database).publish({"a/m": InFlight(2, 7)}, never, 100)
    later = 101 + EXPIRY_SECONDS
    assert read_in_flight(database, "live", later) == {}
    InFlightPublisher(database).publish({"b/m": InFlight(1, 1)}, never, later)
    assert read_in_flight(database, "live", 100) == {}


def test_a_call_that_is_overdue_turns_the_verdict(start, serve_provider):
    server = start(chain_settings(serve_provider("Hi")))
    server.send()

    def users(wait):
        flying = {"a/model": InFlight(1, wait)}
        InFlightPublisher(server.engine.db).publish(flying, never, time.time())
        return impact.users_verdict(server.health(), server.engine.settings)

    assert users(20) == "None of 1 request failed."
    assert users(45) == "None of 1 request failed, but a call to a/model is overdue."


def test_health_counts_the_calls_that_other_programs_have_queued(start, serve_provider):
    release = threading.Event()
    provider = serve_provider(Say("Hi", delay=release))
    table = provider.table() | {"max_concurrent": 1}
    server = start(chain_settings(provider, providers={"a": table}))
    programs = [start(), start()]
    with ThreadPoolExecutor() as threads:
        for program in programs * 2:
            threads.submit(program.send)
        try:
            eventually(lambda: server.tiles()["a/model"].in_flight[::2] == (1, 3))
            assert "Queued: 3 calls, for up to" in impact.in_flight(server.health())
        finally:
            release.set()
    eventually(lambda: server.tiles()["a/model"].in_flight == InFlight())


def test_a_long_queue_turns_the_verdict(start, serve_provider):
    server = start(chain_settings(serve_provider("Hi")))
    server.send()
    settings = server.engine.settings

    def after(wait):
        queue = {"a/model": InFlight(queued=2, longest_queued=wait)}
        InFlightPublisher(server.engine.db).publish(queue, never, time.time())
        return server.health()

    assert verdict.of(after(9), settings).headline == "Requests are answered"
    health = after(10)
    assert verdict.of(health, settings).headline == "Requests are delayed"
    assert impact.users_verdict(health, settings).endswith("but a/model is at its limit.")
    assert wording.note(health.models[0], health.now) == "At its limit · 4 queued"
    assert "In flight" not in impact.in_flight(health)
