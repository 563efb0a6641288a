import asyncio
import time
from itertools import groupby

import pytest
from playwright.sync_api import expect

from atlas_core import Settings
from atlas_core.demo.outage import (
    BACKUP,
    PRIMARY,
    PROTECTED,
    REQUESTS_A_SECOND,
    SECONDS,
    UNPROTECTED,
    Outage,
    settings_of,
)
from atlas_core.engine import Engine
from atlas_core.resilience.clock import VirtualLoop
from atlas_core.ui import theme
from atlas_core.ui.health import verdict
from tests.monitoring.conftest import Process
from tests.support.browser import go_to

EPOCH = 1_800_000_000


@pytest.fixture
def run_outage(monkeypatch):
    # A virtual loop cannot wait for a thread, and the sandbox's facts need none.
    async def in_place(function, *args):
        return function(*args)

    monkeypatch.setattr(asyncio, "to_thread", in_place)

    def run(**tables):
        loop = VirtualLoop(epoch=EPOCH)
        engine = Engine(Settings.from_dict(tables), clock=loop.clock)
        outage = Outage(engine, "ana")
        try:
            loop.run_until_complete(outage.run())
        finally:
            engine.close()
            loop.close()
        assert engine.sandbox.faults == {}
        assert not engine.snapshot.route(PRIMARY).candidates[0].state.model_breaker.state.failures
        return outage

    return run


def side(outage, chain):
    return [request for request in outage.requests if request.chain == chain]


def test_the_backup_takes_over_and_the_primary_recovers_twice(run_outage):
    outage = run_outage()
    models = [request.model for request in side(outage, PROTECTED)]
    assert [model for model, _ in groupby(models)] == [PRIMARY, BACKUP, PRIMARY, BACKUP, PRIMARY]
    states = " ".join(state for _, state in outage.states)
    assert states == "closed stalled half_open closed open half_open closed"
    assert [probe.answered for probe in outage.probes] == [False, True]


def test_on_default_timeouts_the_hang_costs_no_answer_and_without_atlas_callers_give_up(run_outage):
    settings, defaults = settings_of(PROTECTED, 5), Settings()
    assert (settings.timeouts, settings.hedging) == (defaults.timeouts, defaults.hedging)
    outage = run_outage()
    assert all(request.model and request.wait < 10.5 for request in side(outage, PROTECTED))
    failed = [request for request in side(outage, UNPROTECTED) if request.model is None]
    assert (len(failed), sum(request.gave_up for request in failed)) == (64, 52)


def test_the_saved_threshold_decides_when_the_breaker_opens(run_outage):
    def opens_at(outage):
        return next(second for second, state in outage.states if state == "open")

    assert opens_at(run_outage(breaker={"failure_threshold": 1})) < opens_at(run_outage())


def test_the_side_without_atlas_does_not_turn_the_verdict_on_health_red(run_outage, location):
    run_outage()
    with Process() as server:
        health = server.health(later=EPOCH + SECONDS + 5 - time.time(), traffic="sandbox")
        assert verdict.of(health, server.engine.settings).color != theme.BAD
    assert (health.requests.answered, health.requests.failed) == (SECONDS * REQUESTS_A_SECOND, 0)
    assert health.saved and health.openings


def test_a_newcomer_runs_an_outage_and_follows_it_to_a_requests_timeline(serve_atlas, page):
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto(serve_atlas().url)
    expect(page.get_by_role("button", name="Stop a loop")).to_be_in_viewport()
    page.get_by_role("button", name="Run an outage").click()
    link = page.get_by_role("link", name="See one request's timeline")
    expect(link).to_be_in_viewport()
    expect(page.get_by_text("100% answered")).to_have_count(1)
    page.get_by_role("link", name="Change the failure threshold").click()
    expect(page.get_by_role("spinbutton", name="Failure threshold")).to_be_in_viewport()
    go_to(page, "Chat")
    link.click()
    expect(page.get_by_text("neither this request nor a small probe").first).to_be_attached()
