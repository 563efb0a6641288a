from decimal import Decimal

import pytest

from atlas_core import Settings, errors
from atlas_core.access import Role
from atlas_core.messages import Usage
from atlas_core.providers.scripted import Call, Fail, Say
from atlas_core.services.health import HealthService
from atlas_core.store.keys import ProviderKeys
from tests.support.app import save_settings
from tests.support.provider import chain_settings
from tests.support.services import holding, operate

ONCE = {"max_attempts": 1}
SANDBOX = Settings.from_dict({"chains": {"default": {"models": ["sandbox/primary"]}}})


def test_a_model_without_traffic_is_unknown(start, serve_provider):
    server = start(chain_settings(serve_provider("Hi"), serve_provider("Hi")))
    assert {tile.state for tile in server.tiles().values()} == {"unknown"}
    assert server.health().requests.error_rate is None

    server.send()
    states = {name: tile.state for name, tile in server.tiles().items()}
    assert states == {"a": "healthy", "a/model": "healthy", "b": "unknown", "b/model": "unknown"}
    assert server.tiles(later=1000, span=3600)["a/model"].state == "unknown"


@pytest.mark.parametrize("span", [900, 86400, 7 * 86400])
def test_failed_attempts_are_counted_apart_from_what_users_saw(
    start, serve_provider, span, location
):
    a = serve_provider(Fail("server"))
    answer = Say("Hi", usage=Usage(1000, 500))
    b = serve_provider(answer, answer, answer, Fail("overloaded"))
    prices = {"input_price": 1.0, "output_price": 2.0}
    server = start(chain_settings(a, b, model=prices, retry=ONCE))
    server.send(4)

    health = server.health(span=span)
    assert (health.requests.failed, health.requests.count, health.saved) == (1, 4, 3)
    assert (health.attempts.failed, health.attempts.count) == (5, 8)
    assert (health.spend, health.unpriced) == (Decimal("0.006"), 0)
    assert (health.latency.count, health.first_token.count) == (3, 0)
    assert sum(part.count for part in health.errors) == 5
    assert [row.kind for row in health.failures] == ["all_models_failed"]
    assert [tile.state for tile in health.models] == ["failing", "degraded"]


def test_a_run_is_one_request_however_many_calls_it_makes(start, serve_provider):
    steps = (Call("calculator", {"expression": "1+1"}), "Two", Fail("server"))
    agents = {"helper": {"chain": "default", "tools": ["calculator"]}}
    server = start(chain_settings(serve_provider(*steps), retry=ONCE, agents=agents))
    server.agent("helper").run("Add")
    with pytest.raises(errors.ServerError):
        server.agent("helper").run("Add")

    health = server.health()
    assert (health.requests.answered, health.requests.failed) == (1, 1)
    assert [row.type for row in health.failures] == ["run"]


def test_bad_requests_do_not_make_a_model_unhealthy(start, serve_provider):
    server = start(chain_settings(serve_provider("Hi", Fail("invalid_request"))))
    server.send(6)
    tile = server.tiles()["a/model"]
    assert (tile.state, tile.attempts.failed) == ("healthy", 5)


def test_a_model_has_recovered_after_a_run_of_answers(start, serve_provider):
    a = serve_provider(*["Hi"] * 10, *[Fail("server")] * 4, *["Hi"] * 10, Fail("server"))
    # On a busy machine, a probe would take one of the scripted replies.
    server = start(chain_settings(a, retry=ONCE, hedging={"enabled": False}))
    server.send(14)
    back = server.engine.clock.now()
    server.send()
    first_answer = server.engine.clock.now()
    server.send(8)
    assert server.tiles()["a/model"].state == "degraded"
    server.send()
    tile = server.tiles()["a/model"]
    assert (tile.state, tile.recovery.answers) == ("recovered", 10)
    assert back <= tile.recovery.since <= first_answer
    server.send()
    assert server.tiles()["a/model"].state == "degraded"


def test_a_lucky_run_between_scattered_failures_is_no_recovery(start, serve_provider):
    a = serve_provider(*[Fail("server"), *["Hi"] * 7] * 4)
    server = start(chain_settings(a, retry=ONCE))
    server.send(37)
    assert server.tiles()["a/model"].state == "degraded"


@pytest.mark.parametrize("change", ["address", "key"])
def test_answers_from_before_a_new_address_or_key_prove_nothing(start, serve_provider, change):
    a, b = serve_provider("Hi"), serve_provider("Hi")
    server = start(chain_settings(a))
    server.send()
    save_settings(chain_settings(a, retry=ONCE))
    assert server.health().states == {"a/model": "healthy"}
    if change == "address":
        save_settings(chain_settings(b))
    else:
        ProviderKeys(server.engine.db).set("a", a.base_url, "another-key", author="ana")
    assert server.health().states == {"a/model": "unknown"}
    server.send()
    assert server.health().states == {"a/model": "healthy"}


def test_a_trend_has_a_gap_where_nothing_was_sent(start, serve_provider):
    server = start(chain_settings(serve_provider("Hi", Fail("server")), retry=ONCE))
    server.send(4)
    trend = server.health(later=86400, span=7 * 86400).trends["a/model"]
    assert [rate for rate in trend.error_rates if rate is not None] == [0.75]
    assert [bool(each) for each in trend.latencies] == [bool(each) for each in trend.error_rates]
    assert len(trend.error_rates) == 29


def test_an_open_breaker_says_why_and_when_it_is_probed(start, serve_provider):
    server = start(chain_settings(serve_provider(Fail("overloaded")), serve_provider("Hi")))
    server.send(5)
    tile = server.tiles()["a/model"]
    assert tile.state == "open"
    assert tile.breaker.state.reason == "5 calls in a row failed: a/model is busy."
    assert tile.breaker.probe_at == tile.breaker.state.opened_at + 60
    assert not tile.breaker.elsewhere


def test_a_breaker_shows_that_a_process_with_its_own_settings_opened(start, serve_provider):
    server = start(SANDBOX)
    start(own=chain_settings(serve_provider(Fail("auth")))).send()
    tiles = server.tiles()
    assert (tiles["a"].state, tiles["a/model"].state) == ("open", "open")
    assert tiles["a/model"].breaker.elsewhere


def test_a_replaced_key_s_breaker_is_gone_once_the_new_key_answers(
    start, serve_provider, monkeypatch
):
    a = serve_provider(Fail("auth"), "Hi")
    monkeypatch.setenv("A_KEY", "the-old-key")
    server = start(chain_settings(a, providers={"a": a.table() | {"api_key_env": "A_KEY"}}))
    server.send()
    assert server.health().providers[0].breaker
    monkeypatch.setenv("A_KEY", "the-new-key")
    server.publish()
    server.send()
    health = server.health(later=60)
    assert health.models[0].breaker is None
    assert [opening.until < health.now for opening in health.openings] == [True]


def test_resting_drained_and_keyless_models_say_so(start, serve_provider):
    a, b, c = serve_provider(Fail("rate_limit", retry_after=600)), *[serve_provider("Hi")] * 2
    server = start(chain_settings(a, b, c, providers={"c": c.table() | {"api_key_env": "UNSET"}}))
    server.send()
    operate(server.engine).drain("b", reason="Moving", seconds=60)
    assert [tile.state for tile in server.health().models] == ["resting", "drained", "no_key"]
    assert server.tiles(later=61)["b/model"].state == "healthy"


def test_the_sandbox_is_never_in_real_figures_nor_they_in_its(start, serve_provider):
    chains = {"play": {"models": ["sandbox/primary"]}}
    server = start(chain_settings(serve_provider("Hi"), chains=chains))
    server.send(2)
    server.send(3, "play")
    real, scripted = server.health(), server.health(traffic="sandbox")
    assert (real.requests.count, [tile.name for tile in real.models]) == (2, ["a/model"])
    assert scripted.requests.count == 3
    assert [tile.name for tile in scripted.models] == ["sandbox/primary"]


def test_another_process_s_sandbox_opens_no_real_tile_under_any_name(start):
    server = start(SANDBOX)
    script = start(own=Settings.from_dict({"providers": {"play": {"preset": "sandbox"}}}))
    script.engine.sandbox.set_fault("primary", "quota")
    script.send(target="play/primary")
    assert server.tiles() == {}
    assert server.tiles(traffic="sandbox")["play/primary"].state == "open"


def test_a_newcomer_is_shown_the_sandbox_until_there_is_real_traffic(start, serve_provider):
    server = start(SANDBOX)
    engine = server.engine
    assert HealthService(engine, holding(Role.OPERATOR)).usual_traffic() == "sandbox"
    start(own=chain_settings(serve_provider("Hi"))).send()
    assert HealthService(engine, holding(Role.OPERATOR)).usual_traffic() == "live"


def test_the_timeline_has_each_opening_and_each_settings_change(start, serve_provider):
    a = serve_provider(Fail("quota"))
    settings = chain_settings(a, serve_provider("Hi"))
    server = start(settings)
    server.send()
    health = server.health()
    (opening,) = health.openings
    assert (opening.model, opening.kind, opening.until) == ("a/model", "quota", health.now)

    operate(server.engine).close_breaker("a/model")
    save_settings(settings)
    health = server.health(later=60)
    (closed,) = health.openings
    assert closed.since == opening.since and closed.until < health.now - 59
    assert [revision.number for revision in health.revisions] == [1, 2]
    assert [(row.kind, row.user) for row in health.actions] == [("close_breaker", "ana")]


def test_a_breaker_that_opened_before_the_span_is_open_throughout(start, serve_provider):
    server = start(chain_settings(serve_provider(Fail("auth")), serve_provider("Hi")))
    server.send()
    health = server.health(later=3 * 86400)
    assert [(each.since, each.until) for each in health.openings] == [(health.since, health.now)]


def test_callers_cannot_fill_the_page_with_model_names(start, serve_provider):
    server = start(chain_settings(serve_provider("Hi")))
    for number in range(40):
        server.text(f"a/made-up-{number}", "Hello")
    tiles = server.tiles()
    assert "a/model" in tiles and len(tiles) == 26
    assert tiles["a"].attempts.count == 40
