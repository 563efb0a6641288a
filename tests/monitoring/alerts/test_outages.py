from contextlib import suppress

import pytest

from atlas_core import Settings, errors
from atlas_core.engine import Engine, operations
from atlas_core.providers.scripted import Fail, Say
from atlas_core.testing.clock import SkippingClock
from tests.support.app import save_settings
from tests.support.provider import chain_settings
from tests.support.services import operate

ONCE = {"max_attempts": 1}


def ids(alerts):
    return [alert.id for alert in alerts]


def test_a_total_outage_fires_once_and_resolves_when_a_model_answers(
    start, serve_provider, location
):
    a, b = serve_provider(Fail("overloaded")), serve_provider(Fail("server"))
    server = start(chain_settings(a, b, retry=ONCE))
    server.send()
    (alert,) = server.firing()
    assert (alert.title, alert.chain) == ("All models of chain default are failing", "default")
    assert "a/model is busy" in alert.detail and "b/model had an internal error" in alert.detail
    assert alert.log == {"chain": ["default"], "show": "errors"}

    server.send(2)
    assert ids(server.firing_after_calm(later=600)) == [alert.id]

    a.script("Back")
    server.send()
    assert ids(server.firing()) == [alert.id]
    assert server.firing_after_calm() == []
    assert [each.id for each in server.alerts.history(10)] == [alert.id]


def test_an_outage_is_reported_while_its_first_call_is_still_retrying(start, serve_provider):
    seen = []

    def look_then_fail(request):
        seen.append(len(server.firing("chain_down", later=0)))
        return Fail("overloaded")

    settings = chain_settings(serve_provider(look_then_fail), retry={"jitter": 0.0})
    server = start(engine=Engine(settings, clock=SkippingClock()))
    server.send()
    # The third wait begins three seconds after the first.
    assert seen == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    "steps",
    [
        (Fail("overloaded"), "Hi"),
        (Fail("invalid_request"),),
        (Fail("context_overflow"),),
        (Fail("content_filter"),),
    ],
)
def test_a_blip_or_a_bad_request_is_no_outage(start, serve_provider, steps):
    settings = chain_settings(serve_provider(*steps))
    server = start(engine=Engine(settings, clock=SkippingClock()))
    server.send()
    assert server.firing() == []


def test_a_stray_failure_among_answers_is_no_outage(start, serve_provider):
    server = start(chain_settings(serve_provider(Fail("server"), "Hi"), retry=ONCE))
    server.send()
    assert server.firing(later=-30) == []
    server.send()
    assert server.firing() == []


def test_a_working_backup_means_no_outage(start, serve_provider):
    server = start(chain_settings(serve_provider(Fail("server")), serve_provider("Hi")))
    server.send(25, user="ana")
    assert server.firing() == []


def test_a_stream_that_dies_in_mid_answer_is_no_outage(start, serve_provider):
    a = serve_provider(Say("Half", then=Fail("overloaded")))
    server = start(chain_settings(a, serve_provider("Hi")))
    with pytest.raises(errors.ProviderError), server.stream("default", "Hello") as stream:
        list(stream)
    assert server.firing() == []


def test_another_process_s_chain_is_not_masked_by_the_server_s_of_that_name(start, serve_provider):
    server = start(chain_settings(serve_provider("Hi")))
    own = chain_settings(serve_provider(Fail("server"), models=("other",)), retry=ONCE)
    start(own=own).send()
    server.send()
    (alert,) = server.firing()
    assert "a/other" in alert.detail


def test_an_outage_resolves_when_the_chain_is_given_a_working_model(start, serve_provider):
    a = serve_provider(Fail("server"))
    server = start(chain_settings(a, retry=ONCE))
    server.send()
    assert server.firing()
    save_settings(chain_settings(serve_provider("Hi", models=("better",))))
    server.publish()
    server.send()
    assert server.firing_after_calm() == []


def test_draining_every_model_is_an_outage(start, serve_provider):
    server = start(chain_settings(serve_provider("Hi")))
    operate(server.engine).drain("a", reason="Oops", seconds=600)
    server.send()
    (alert,) = server.firing()
    assert "a/model was skipped: An operator drained it: Oops" in alert.detail


def test_a_model_that_is_called_by_name_is_watched_unless_it_is_misspelt(start, serve_provider):
    a = serve_provider(Fail("server"))
    a.script(Fail("model_not_found"), model="typo")
    server = start(chain_settings(a, retry=ONCE))
    server.send(2, "a/typo")
    server.send(1, "a/model")
    assert [alert.title for alert in server.firing()] == ["a/model is failing"]


@pytest.mark.parametrize("fault", ["overloaded", "auth", "quota"])
def test_the_sandbox_pages_nobody(start, fault):
    chains = {"default": {"models": ["sandbox/primary"]}}
    server = start(Settings.from_dict({"chains": chains, "retry": ONCE}))
    server.engine.sandbox.set_fault("primary", fault)
    server.send(25, user="ana")
    assert server.health(traffic="sandbox").requests.failed == 25
    assert server.firing() == []


@pytest.mark.parametrize(("kind", "rule"), [("auth", "key_rejected"), ("quota", "quota_spent")])
def test_a_refused_account_fires_behind_a_backup_and_stays_until_it_works(
    start, serve_provider, kind, rule
):
    a = serve_provider(Fail(kind))
    server = start(chain_settings(a, serve_provider("Hi")))
    server.send()
    (alert,) = server.firing()
    assert (alert.rule, alert.subject, alert.chain) == (rule, "a", "default")
    assert ids(server.firing_after_calm(later=86400)) == [alert.id]

    a.script("ready")
    server._portal.call(operations.probe(server.engine, "a/model", author="ana"))
    assert server.firing_after_calm() == []


def test_one_process_s_stale_key_fires_though_another_s_works(start, serve_provider, monkeypatch):
    key = "stale-key-0123456789"
    monkeypatch.setenv("STALE", key)
    a = serve_provider(lambda r: Fail("auth", message=f"Bad key {key}") if r.key == key else "Hi")
    server = start(chain_settings(a))
    stale = start(own=chain_settings(a, providers={"a": a.table() | {"api_key_env": "STALE"}}))
    with suppress(errors.AuthenticationError):
        stale.text("default", "Hello")
    stale.publish()
    server.send()
    (alert,) = server.firing("key_rejected")
    assert "Bad key" in alert.detail and key not in alert.detail
    assert server.firing_after_calm(later=121) == []
