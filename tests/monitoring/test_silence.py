"""Health and alerts when a model goes quiet: default settings, and a clock that skips waits."""

import asyncio
from contextlib import suppress

import pytest

from atlas_core import Usage
from atlas_core.access import Role
from atlas_core.monitoring.alerts.context import AlertContext
from atlas_core.monitoring.alerts.evaluator import Evaluator
from atlas_core.monitoring.alerts.rules import RULES
from atlas_core.monitoring.metrics import Metrics
from atlas_core.resilience.models import InFlight
from atlas_core.services.health import HealthService
from atlas_core.services.providers import endpoints_of
from atlas_core.store.in_flight import InFlightPublisher
from atlas_core.testing import Fake, Hang, Say
from atlas_core.ui.health import impact
from tests.support.services import holding

PRIMARY, BACKUP = "primary/model", "backup/model"


class Site:
    """The fake's two models, with callers who give up after 30 seconds."""

    def __init__(self, fake):
        self.fake = fake
        self.atlas = fake.async_atlas()
        self.engine = self.atlas.engine
        self.sleep = self.engine.clock.sleep
        self.metrics = Metrics(lambda: self.engine.settings, self.context, self.engine.log)
        self.engine.events.subscribe(self.metrics)
        self._evaluator = Evaluator(self.engine.db, RULES.values())

    async def traffic(self, count, target="default", *, stream=False, every=1):
        async def ask():
            if not stream:
                return await self.atlas.text(target, "Hello")
            async with self.atlas.stream(target, "Hello") as pieces:
                return [piece async for piece in pieces]

        async def impatient():
            call = asyncio.create_task(ask())
            timer = self.engine.clock.call_later(30, call.cancel)
            with suppress(asyncio.CancelledError):
                await call
            timer.cancel()

        async with asyncio.TaskGroup() as callers:
            for _ in range(count):
                callers.create_task(impatient())
                await self.sleep(every)

    def context(self):
        engine = self.engine
        return AlertContext(engine.db, engine.settings, endpoints_of(engine), engine.clock.now())

    def health(self):
        """After one round of the alert rules."""
        self.engine.refresh()
        assert self.engine.log.flush(60)
        self._evaluator.evaluate(self.context())
        return HealthService(self.engine, holding(Role.OPERATOR)).report(900)

    def states(self):
        return {tile.name: tile.state for tile in self.health().models}

    def alerts(self):
        incidents = self.health().incidents
        return {(alert.rule, alert.subject) for each in incidents for alert in each.firing}

    async def alerts_a_little_later(self):
        self.health()
        await self.sleep(11)
        return self.alerts()


@pytest.fixture
async def site():
    with Fake(Say("Hi", delay=1)) as fake:
        site = Site(fake)
        async with site.atlas:
            yield site


async def test_a_hung_first_model_turns_the_verdict_and_fires_an_alert_until_it_is_back(site):
    site.fake.script(Hang(), model=PRIMARY)
    await site.traffic(30)
    health = site.health()
    assert site.states() == {PRIMARY: "stalled", BACKUP: "healthy"}
    assert health.providers[0].state == "stalled"
    assert impact.users_verdict(health, site.engine.settings) == (
        "None of 30 requests failed, but primary/model is stalled."
    )
    assert site.alerts() == {("model_stalled", PRIMARY)}
    assert 'atlas_stalled{model="model",provider="primary"} 1.0' in site.metrics.render().decode()

    site.fake.script("Hi", model=PRIMARY)
    await site.traffic(40, every=5)
    assert await site.alerts_a_little_later() == set()
    assert impact.users_verdict(site.health(), site.engine.settings).startswith(
        "None of 70 requests failed"
    )


async def test_callers_who_give_up_on_a_silent_model_count_as_failed(site):
    site.fake.script(Hang(), model=PRIMARY)
    await site.traffic(25, PRIMARY)
    health = site.health()
    assert impact.users_verdict(health, site.engine.settings) == (
        "25 of 25 requests failed. Most often: Caller gave up."
    )
    assert health.models[0].attempts.failures["abandoned"] == 25
    assert [row.kind for row in health.failures] == ["abandoned"] * 5
    assert site.alerts() == {("model_stalled", PRIMARY), ("error_rate", "")}
    assert 'kind="abandoned",traffic="live"} 25.0' in site.metrics.render().decode()
    summary = site.engine.toolbox.registered["error_summary"].function()
    assert "Calls, as users saw them: 25 of 25 failed (100.0%): 25 abandoned" in summary


async def test_a_long_answer_and_its_probes_hurt_nobody(site):
    site.fake.script(Say("Long", delay=25), model=PRIMARY)
    await site.traffic(1)
    health = site.health()
    assert [e for e in site.fake.events if e.scope.purpose == "probe"]
    assert impact.users_verdict(health, site.engine.settings) == "None of 1 request failed."
    assert (health.models[0].state, health.models[0].latency.count) == ("healthy", 1)
    assert health.incidents == []


@pytest.mark.parametrize("stream", [False, True])
async def test_a_model_is_slow_against_its_own_past_until_it_recovers(site, stream):
    await site.traffic(60, PRIMARY, stream=stream, every=10)
    assert (site.states()[PRIMARY], site.alerts()) == ("healthy", set())

    site.fake.script(Say("Hi", delay=4.5), model=PRIMARY)
    await site.traffic(20, PRIMARY, stream=stream, every=10)
    health = site.health()
    slowdown = health.models[0].slowdown
    assert (health.models[0].state, site.alerts()) == ("slow", {("model_slow", PRIMARY)})
    assert slowdown.measure == ("first_token" if stream else "duration")
    assert (slowdown.recent, slowdown.usual) == pytest.approx((4.5, 1), rel=0.1)
    assert impact.users_verdict(health, site.engine.settings).endswith("but primary/model is slow.")

    site.fake.script(Say("Hi", delay=1), model=PRIMARY)
    await site.traffic(20, PRIMARY, stream=stream, every=10)
    assert (await site.alerts_a_little_later(), site.states()[PRIMARY]) == (set(), "healthy")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(Say("Hi", delay=4.5), Say("Hi", delay=4.5), id="it always took this long"),
        pytest.param(Say("Hi", delay=0.2), Say("Hi", delay=1.5), id="too little to notice"),
        pytest.param(
            Say("Hi", delay=1, usage=Usage(10, 50)),
            Say("Hi", delay=4.5, usage=Usage(10, 250)),
            id="its answers are longer",
        ),
    ],
)
async def test_a_model_is_not_slow_without_cause(site, before, after):
    for step, count in ((before, 60), (after, 20)):
        site.fake.script(step, model=PRIMARY)
        await site.traffic(count, PRIMARY, every=10)
    assert (site.states()[PRIMARY], site.alerts()) == ("healthy", set())


async def test_a_slow_model_that_is_no_longer_called_has_not_recovered(site):
    await site.traffic(60, PRIMARY, every=10)
    site.fake.script(Say("Hi", delay=4.5), model=PRIMARY)
    await site.traffic(20, PRIMARY, every=10)
    site.health()
    await site.sleep(1200)
    assert await site.alerts_a_little_later() == {("model_slow", PRIMARY)}


async def test_metrics_and_the_on_call_tools_know_the_calls_in_flight(site):
    engine = site.engine
    flying = {PRIMARY: InFlight(3, 42.0, 7, 12.0)}
    InFlightPublisher(engine.db).publish(flying, engine.settings.is_scripted, engine.clock.now())
    metrics, labels = site.metrics.render().decode(), '{model="model",provider="primary"}'
    assert f"atlas_in_flight{labels} 3.0" in metrics
    assert f"atlas_oldest_wait_seconds{labels} 42.0" in metrics
    assert f"atlas_queued_calls{labels} 7.0" in metrics
    report = engine.toolbox.registered["model_health"].function()
    assert "primary/model has 3 in flight; the oldest wait is 42 s." in report
    assert "primary/model is at its limit: 7 queued, for up to 12 s." in report
