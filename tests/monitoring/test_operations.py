import time

import pytest
import time_machine

from atlas_core import errors
from atlas_core.access import Role
from atlas_core.engine import operations
from atlas_core.monitoring.probes import idle_backups
from atlas_core.providers.scripted import Fail
from atlas_core.records.log_filter import LogFilter
from atlas_core.services.health import HealthService
from atlas_core.store.breakers import BreakerRows
from atlas_core.store.drains import Drains
from atlas_core.store.log.rows import newest, request_rows
from tests.support.app import eventually
from tests.support.provider import PROTOCOLS, chain_settings
from tests.support.services import holding, operate


def probe(process, model):
    return process._portal.call(operations.probe(process.engine, model, author="ana"))


def drill(process, backup="b/model"):
    return process._portal.call(operations.drill(process.engine, "default", backup, author="ana"))


def actions(process):
    process.publish()
    rows = newest(process.engine.db, LogFilter(types=("action",)))
    return [(row.kind, row.model, row.user) for row in reversed(rows)]


@pytest.mark.parametrize("name", ["a", "a/model"])
def test_a_drain_reaches_running_and_new_processes_until_it_is_lifted(
    start, serve_provider, location, name
):
    settings = chain_settings(serve_provider("Hi"), serve_provider("Hi"))
    server, running = start(settings), start(own=settings)
    operate(server.engine).drain(name, reason="Maintenance", seconds=600)
    eventually(lambda: running.text("default", "Hello").model == "b/model")
    assert start().text("default", "Hello").model == "b/model"

    operate(server.engine, "bo").undrain(name)
    eventually(lambda: running.text("default", "Hello").model == "a/model")
    assert actions(server) == [("drain", name, "ana"), ("undrain", name, "bo")]


def test_a_drain_ends_by_itself(start, serve_provider):
    server = start(chain_settings(serve_provider("Hi"), serve_provider("Hi")))
    operate(server.engine).drain("a", reason="Blip", seconds=600)
    with time_machine.travel(time.time() + 590) as traveller:
        server.publish()
        assert server.text("default", "Hello").model == "b/model"
        traveller.shift(11)
        eventually(lambda: server.text("default", "Hello").model == "a/model")


@pytest.mark.parametrize(
    ("reason", "seconds", "complaint"),
    [
        (" ", 60, "reason"),
        ("x" * 301, 60, "300"),
        ("x", 0, "expiry"),
        ("x", float("nan"), "expiry"),
    ],
)
def test_a_drain_needs_a_reason_and_an_expiry(start, reason, seconds, complaint):
    engine = start().engine
    with pytest.raises(errors.InvalidRequestError, match=complaint):
        operate(engine).drain("sandbox", reason=reason, seconds=seconds)
    assert Drains(engine.db).active(0) == {}


@pytest.mark.parametrize(
    ("kind", "name"), [("auth", "a/model"), ("quota", "a/model"), ("quota", "a")]
)
def test_closing_a_breaker_reaches_a_process_with_another_key(
    start, serve_provider, monkeypatch, kind, name
):
    a, b = serve_provider(Fail(kind), "Hi"), serve_provider("Hi")
    monkeypatch.setenv("OTHER_KEY", "another-key")
    server = start(chain_settings(a, b))
    other = start(
        own=chain_settings(a, b, providers={"a": a.table() | {"api_key_env": "OTHER_KEY"}})
    )
    other.send(2)
    assert a.count == 1

    operate(server.engine).close_breaker(name)
    eventually(lambda: other.text("default", "Hello").model == "a/model")
    assert actions(server) == [("close_breaker", name, "ana")]


def test_a_probe_passes_breaker_and_drain_and_its_answer_closes_the_breaker(start, serve_provider):
    a = serve_provider(Fail("auth"), Fail("auth"), "ready")
    server = start(chain_settings(a, serve_provider("Hi")))
    server.send()
    operate(server.engine).drain("a", reason="Bad key", seconds=600)
    with pytest.raises(errors.AuthenticationError):
        probe(server, "a/model")
    assert a.count == 2 and server.tiles()["a/model"].breaker

    reply = probe(server, "a/model")
    tile = server.tiles()["a/model"]
    assert (tile.breaker, tile.state, tile.attempts.count) == (None, "drained", 1)
    rows = request_rows(server.engine.db, reply.request_id)
    assert [(row.type, row.user) for row in rows] == [
        ("action", "ana"),
        ("attempt", "ana"),
        ("call", "ana"),
    ]


def test_a_probe_tells_how_an_idle_backup_is_and_pages_nobody(start, serve_provider):
    server = start(chain_settings(serve_provider("Hi"), serve_provider(Fail("auth"), "ready")))
    with pytest.raises(errors.AuthenticationError):
        probe(server, "b/model")
    assert server.tiles()["b/model"].state == "failing"
    assert server.firing() == []
    probe(server, "b/model")
    assert server.tiles()["b/model"].state == "healthy"


@pytest.mark.parametrize("protocol", ["openai_chat", "anthropic"])
def test_a_drill_proves_the_backup_and_leaves_no_trace_in_real_figures(
    start, serve_provider, protocol
):
    a, b, c = (serve_provider("ready", protocol=protocol) for _ in range(3))
    server = start(chain_settings(a, b, c, breaker={"failure_threshold": 1}))
    assert drill(server).model == "b/model"
    reply = drill(server, "c/model")
    assert [attempt.kind for attempt in reply.attempts] == ["overloaded", "overloaded", "ok"]
    assert (a.count, b.count, c.count) == (0, 1, 1)

    health = server.health()
    assert (health.requests.count, health.attempts.count, health.openings) == (0, 0, [])
    assert [tile.state for tile in health.models] == ["unknown", "healthy", "healthy"]
    assert BreakerRows(server.engine.db).load() == {}


def test_a_drill_whose_backup_fails_opens_no_breaker_and_pages_nobody(start, serve_provider):
    server = start(chain_settings(serve_provider("Hi"), serve_provider(Fail("auth"))))
    for _ in range(25):
        with pytest.raises(errors.AllModelsFailedError):
            drill(server)
    assert server.firing() == []
    assert BreakerRows(server.engine.db).load() == {}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_backup_that_fails_its_drill_is_failing_though_it_answered_before(
    start, serve_provider, protocol
):
    a = serve_provider("Hi", protocol=protocol)
    b = serve_provider("Hi", "ready", Fail("overloaded"), "ready", protocol=protocol)
    server = start(chain_settings(a, b))
    server.send()
    server.send(target="b/model")
    drill(server)
    with pytest.raises(errors.AllModelsFailedError):
        drill(server)
    assert server.health().states == {"a/model": "healthy", "b/model": "failing"}
    drill(server)
    assert server.health().states == {"a/model": "healthy", "b/model": "healthy"}


@pytest.mark.parametrize("chosen", [1, 2])
def test_no_other_model_answers_a_drill_for_the_chosen_one(start, serve_provider, chosen):
    servers = [serve_provider(Fail("server") if n == chosen else "ready") for n in range(3)]
    with pytest.raises(errors.AllModelsFailedError):
        drill(start(chain_settings(*servers)), f"{'abc'[chosen]}/model")
    assert [server.count for server in servers] == [n == chosen for n in range(3)]


def test_a_drain_strands_what_has_no_other_model_that_can_answer(start, serve_provider):
    a, b, c = serve_provider("Hi"), serve_provider(Fail("auth")), serve_provider("Hi")
    keyless = {"c": c.table() | {"api_key_env": "UNSET"}}
    server = start(chain_settings(a, b, c, providers=keyless, agents={"x": {"chain": "a/model"}}))
    service = HealthService(server.engine, holding(Role.OPERATOR))
    assert service.stranded_by("a") == {"agent x": {}}
    server.send(target="b/model")
    assert service.stranded_by("a/model") == {
        "chain default": {"b/model": "open", "c/model": "no_key"},
        "agent x": {},
    }
    assert service.stranded_by("b") == {}


def test_a_drain_that_is_lifted_twice_is_logged_once(start):
    server = start()
    service = operate(server.engine)
    service.drain("a", reason="Away", seconds=60)
    service.undrain("a")
    service.undrain("a")
    assert [kind for kind, *_ in actions(server)] == ["drain", "undrain"]


def test_a_chain_of_one_model_cannot_be_drilled(start, serve_provider):
    with pytest.raises(errors.InvalidRequestError, match="one after it"):
        drill(start(chain_settings(serve_provider("Hi"))))


def test_only_idle_undrained_backups_are_due_for_a_probe(start, serve_provider):
    servers = [serve_provider("Hi") for _ in range(4)]
    server = start(chain_settings(*servers, probes={"interval": 300.0}))
    engine = server.engine
    server.send(target="b/model")
    operate(engine).drain("c", reason="Away", seconds=3600)
    now = engine.clock.now()
    assert idle_backups(engine.db, engine.settings, now) == ["d/model"]
    assert idle_backups(engine.db, engine.settings, now + 301) == ["b/model", "d/model"]
    assert idle_backups(engine.db, chain_settings(*servers), now) == []
