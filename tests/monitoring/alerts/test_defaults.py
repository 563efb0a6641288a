"""Whole outages under the default settings, on a clock that skips waits."""

import asyncio
from contextlib import suppress

import pytest

from atlas_core import errors
from atlas_core.monitoring.alerts.context import AlertContext
from atlas_core.monitoring.alerts.destinations import Destination
from atlas_core.monitoring.alerts.evaluator import Evaluator
from atlas_core.monitoring.alerts.notifier import AlertNotifier
from atlas_core.monitoring.alerts.rules import RULES
from atlas_core.services.providers import endpoints_of
from atlas_core.store.alerts import Alerts
from atlas_core.testing import Fail, Fake, Hang, Say

ANSWER = Say("Hi", delay=1)
MODELS = ("primary/model", "backup/model")


async def wait_for_the_answer(atlas, user):
    await atlas.text("default", "Hello", user=user)


async def give_up_after_a_while(atlas, user):
    timer = atlas.engine.clock.call_later(30, asyncio.current_task().cancel)
    await atlas.text("default", "Hello", user=user)
    timer.cancel()


async def run_an_agent(atlas, user):
    await atlas.agent("assistant").run("Hello", user=user)


async def live_through(fake, fault, ask, webhook):
    """Seven users call every two seconds, through 150 seconds of `fault`. Gives the incidents."""
    async with fake.async_atlas() as atlas, asyncio.TaskGroup() as callers:
        engine = atlas.engine
        evaluator = Evaluator(engine.db, RULES.values())
        notifier = AlertNotifier(engine.db, engine.clock.now)

        async def call(user):
            with suppress(errors.AtlasError, asyncio.CancelledError):
                await ask(atlas, user)

        for second in range(0, 300, 2):
            for model in MODELS:
                fake.script(fault if 20 <= second < 170 else ANSWER, model=model)
            callers.create_task(call(f"user{second % 7}"))
            await engine.clock.sleep(2)
            engine.refresh()
            assert engine.log.flush(60)
            now = engine.clock.now()
            evaluator.evaluate(AlertContext(engine.db, engine.settings, endpoints_of(engine), now))
            notifier.dispatch([Destination("HOOK", webhook.address)], "http://127.0.0.1")
            notifier.wait(60)
        return Alerts(engine.db).history(10)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "ask"),
    [
        (Fail("overloaded"), wait_for_the_answer),
        (Hang(), give_up_after_a_while),
        (Fail("server"), run_an_agent),
    ],
)
async def test_a_total_outage_is_announced_once_and_resolved_once(webhook, fault, ask):
    with Fake(ANSWER) as fake:
        incidents = await live_through(fake, fault, ask, webhook)
    down = "All models of chain default are failing"
    assert [notice["title"] for notice in webhook.notices] == [down, f"Resolved: {down}"]
    (incident,) = incidents
    assert {"chain_down", "error_rate", "user_errors"} <= {each.rule for each in incident.alerts}
