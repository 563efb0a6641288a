"""What the page concludes, from real traffic that is read some time later."""

import asyncio
from contextlib import suppress
from dataclasses import replace

import pytest

from atlas_core import AsyncAtlas, errors
from atlas_core.providers.scripted import Fail
from atlas_core.ui import theme
from atlas_core.ui.health import backups, impact, recovery, verdict, wording
from tests.monitoring.conftest import Process
from tests.support.app import eventually, save_settings
from tests.support.provider import chain_settings
from tests.support.services import operate


@pytest.fixture
def server(serve_provider):
    """Its `providers` are those of the chain's two models."""
    providers = serve_provider("Hi"), serve_provider("Hi")
    save_settings(chain_settings(*providers, retry={"max_attempts": 1}))
    with Process() as process:
        process.providers = providers
        yield process


def test_the_verdict_is_about_now_whatever_the_span(server):
    def seen(later=0):
        return verdict.of(server.health(later=later, span=86400), server.engine.settings)

    assert seen() == (theme.NEUTRAL, "No recent requests")
    server.send(3)
    assert seen() == (theme.GOOD, "Requests are answered")
    assert seen(later=400) == (theme.NEUTRAL, "No recent requests")
    for provider in server.providers:
        provider.script(Fail("server"), "Hi")
    server.send()
    assert seen() == seen(later=130) == (theme.BAD, "Requests are failing")
    server.send()
    assert seen(later=130) == (theme.WARNING, "Requests were failing until 2 minutes ago")


def test_failures_that_are_over_do_not_hide_a_stall(server):
    for provider in server.providers:
        provider.script(Fail("server"), "Hi")
    server.send(2)
    server.send(1, "b/model")
    health = server.health(later=130)
    assert "were failing" in verdict.of(health, server.engine.settings).headline
    a, b = health.providers
    stalled = replace(a, models=(replace(a.models[0], state="stalled"),))
    health = replace(health, providers=(stalled, b))
    assert verdict.of(health, server.engine.settings).headline == "Requests are delayed"


def test_an_idle_backup_whose_breaker_stays_open_says_how_to_close_it(server):
    def seen(later):
        health = server.health(later=later)
        note = wording.note(health.models[1], health.now)
        return note, backups.verdict(health, server.engine.settings)

    server.providers[1].script(*[Fail("server")] * 5, "Hi")
    server.send(5, "b/model")
    assert seen(0)[1] == "No backup is left for chain default."
    note, advice = seen(120)
    assert note == "Server error · waits for a call or a probe" and "Probe b/model" in advice
    server._portal.call(operate(server.engine).drill("default", "b/model"))
    assert seen(120) == ("Test answered · waits for a call or a probe", advice)
    server._portal.call(operate(server.engine).probe("b/model"))
    assert "No backup is left" not in seen(120)[1]


def test_a_backup_holds_only_while_its_latest_result_is_good(server):
    def after_drill():
        with suppress(errors.AllModelsFailedError):
            server._portal.call(operate(server.engine).drill("default", "b/model"))
        return backups.verdict(server.health(), server.engine.settings)

    assert after_drill() == "Each chain has a backup that answered lately."
    assert "A drill proves it" in backups.verdict(server.health(later=1000), server.engine.settings)
    server.providers[1].script(Fail("server"))
    assert after_drill() == "No backup is left for chain default."
    server.providers[1].script("Hi", Fail("server"), "Hi")
    server.send(3, "b/model")
    assert after_drill() == "The backups of chain default are failing some attempts."


def test_a_recovery_is_named_with_its_time(server):
    server.providers[0].script(*[Fail("server")] * 4, "Hi")
    server.send(5)
    assert recovery.verdict(server.health()) == "a/model is still failing some attempts."
    server.send(19)
    assert recovery.verdict(server.health(later=130)) == "a/model is back, since 2 minutes ago."


async def test_users_does_not_reassure_while_a_call_waits_to_retry(serve_provider):
    save_settings(chain_settings(serve_provider("Hi", Fail("rate_limit", retry_after=25))))
    with Process() as server:

        def seen(later=0):
            health, settings = server.health(later=later), server.engine.settings
            return verdict.of(health, settings).color, impact.users_verdict(health, settings)

        server.send()
        assert seen() == (theme.GOOD, "None of 1 request failed.")
        async with AsyncAtlas() as program:
            call = asyncio.create_task(program.text("default", "Hello"))
            await asyncio.to_thread(eventually, lambda: server.health().is_retrying)
            program.engine.refresh()
            assert seen() == (
                theme.BAD,
                "Calls are waiting to retry, and no model can answer for chain default. "
                "So far 1 request ended, without a failure.",
            )
            assert "waiting" not in seen(later=30)[1]
            call.cancel()
            await asyncio.wait([call])
        assert seen()[1].startswith("No model can answer for chain default. So far")


def test_users_names_a_chain_that_cannot_answer_before_any_request_fails(server):
    server.send(2)
    for name in "ab":
        operate(server.engine).drain(name, reason="Maintenance", seconds=600)
    assert impact.users_verdict(server.health(), server.engine.settings) == (
        "No model can answer for chain default. So far 2 requests ended, without a failure."
    )
