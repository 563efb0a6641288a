"""A cap holds against the provider's own count, however calls end. No setting is changed."""

import asyncio
from decimal import Decimal
from itertools import cycle

import pytest

from atlas_core import errors
from atlas_core.providers.scripted import Fail, Hang, Say
from tests.budgets.billing import HUNG, BilledWorld, Habit
from tests.support.budgets import allowance_of

REASONS = Habit(unseen=3000, seen=600)
DIGITS = {"alphabet": "0123456789", "width": 1}
QUICK = Habit(seen=100)


@pytest.fixture
async def billed():
    worlds = []

    def make(*habits, usd=1.0):
        worlds.append(BilledWorld(*habits, usd=usd))
        return worlds[-1]

    yield make
    for world in worlds:
        await world.atlas.aclose()


async def stays(world, **options):
    return (await world.ask(**options)).error


async def leaves_at_first_text(world, **options):
    try:
        async with world.atlas.stream("default", "Hi", **options) as pieces:
            await anext(pieces)
    except errors.AtlasError as error:
        return error


async def leaves_after(world, seconds=1.0, **options):
    call = asyncio.create_task(world.ask(**options))
    await world.clock.sleep(seconds)
    if call.cancel():
        await asyncio.wait([call])
        return None
    return call.result().error


def now_and_then(habit, usual=REASONS, every=12):
    return cycle([usual] * (every - 1) + [habit]).__next__


STREAM, LIMITED = {"stream": True}, {"max_output_tokens": 3600}
ENDINGS = {
    "answered": ([REASONS], stays, {}),
    "left at the first text": ([REASONS], leaves_at_first_text, {}),
    "stream left in silence": ([REASONS], leaves_after, {"seconds": 8, **STREAM}),
    "left early": ([REASONS], leaves_after, {}),
    "timed out": ([REASONS], stays, {"timeout": 4}),
    "no usage": ([Habit(3000, 600, reports_usage=False)], stays, {}),
    "stream with no usage": ([Habit(3000, 600, reports_usage=False)], stays, STREAM),
    "dense text with no usage": ([Habit(0, 3000, reports_usage=False, **DIGITS)], stays, STREAM),
    "reset": ([Habit(1000, 1, lost="reset", lost_at=5.1), QUICK], stays, {}),
    "reset before a stream": ([Habit(1000, 1, lost="reset", lost_at=5.1)], stays, STREAM),
    "reset by an idle timeout": ([Habit(9000, lost="reset", lost_at=15), QUICK], stays, {}),
    "504": ([Habit(9000, lost=504, lost_at=10), QUICK], stays, {}),
    "504 before a stream": ([Habit(9000, lost=504, lost_at=10), QUICK], stays, STREAM),
    "hedged for patience": ([REASONS, REASONS], stays, {"timeout": 8, **LIMITED}),
    "streams hedged for patience": (
        [REASONS, REASONS],
        stays,
        {"timeout": 20, **STREAM, **LIMITED},
    ),
    "hedged on history": ([now_and_then(REASONS, QUICK), Habit(1500)], stays, STREAM),
    "resumed": ([Habit(1000, 600, cut_after=4), REASONS], stays, STREAM),
    "diverged": ([Habit(1000, 600, cut_after=4), Habit(3000, alphabet="uvwxyz ")], stays, STREAM),
}


@pytest.mark.parametrize("callers", [1, 20])
@pytest.mark.parametrize("ending", ENDINGS)
async def test_the_bill_stays_within_5_percent_of_the_cap(billed, ending, callers):
    habits, caller, options = ENDINGS[ending]
    world = billed(*habits, usd=0.3 if ending == "hedged on history" else 1.0)

    async def until_spent():
        for _ in range(400):
            error = await caller(world, **options)
            if isinstance(error, errors.BudgetExceededError) and "is spent" in str(error):
                return
            await world.clock.sleep(10)
        raise AssertionError(f"It was never spent, with a bill of ${world.bill}.")

    await asyncio.gather(*(until_spent() for _ in range(callers)))
    await world.clock.sleep(400)
    assert world.cap / 2 <= world.bill <= world.cap * Decimal("1.05")
    after = allowance_of(world.engine, "cap")
    assert (after.usd, after.meter.held_nanos) == (world.spend(), 0)


async def test_a_reset_is_charged_for_as_long_as_the_models_answers_take(billed):
    world = billed(now_and_then(Habit(3000, 600, lost="reset", lost_at=1)), QUICK, usd=5.0)
    for _ in range(12):
        await world.ask()
    [reset] = world.logged("attempt", kind="connection")
    assert (reset.usage.output_tokens, reset.usage.estimated) == (3600, True)


async def test_an_answer_that_its_caller_left_is_charged_its_true_cost(billed):
    world = billed(REASONS)
    await leaves_after(world)
    assert world.now == 1 and not world.logged("attempt")
    await world.clock.sleep(30)
    [left] = world.logged("attempt", kind="cancelled")
    assert (left.duration, left.usage.output_tokens, left.usage.estimated) == (1, 3600, False)
    assert world.spend() == world.bill


async def test_a_reply_estimates_an_attempt_that_still_runs_on(billed):
    world = billed(REASONS, QUICK)
    reply = (await world.ask(timeout=8)).reply
    assert [(each.kind, each.usage.estimated) for each in reply.attempts] == [
        ("superseded", True),
        ("ok", False),
    ]
    assert reply.estimated and not (await world.ask(target="b/m")).reply.estimated


async def test_callers_who_leave_a_hung_model_early_pay_for_their_input_alone(billed):
    world = billed(HUNG, QUICK)
    await leaves_after(world)
    await world.clock.sleep(11)
    [left] = world.logged("attempt", kind="cancelled")
    assert left.usage.input_tokens and not left.usage.output_tokens
    assert allowance_of(world.engine, "cap").meter.held_nanos == 0


async def test_a_request_that_runs_on_ends_at_the_response_timeout(virtual):
    def rule(request):
        return Hang() if request.prompt == "Hi" else Say("alive")

    world = virtual(rule, budgets={"cap": {"period": "month", "usd": 1.0}})
    await leaves_after(world)
    await world.clock.sleep(298)
    assert not world.a.calls[0].abandoned
    await world.clock.sleep(2)
    [left] = world.logged("attempt", kind="cancelled")
    assert world.a.calls[0].abandoned and left.usage.output_tokens == 16_384


async def test_closing_charges_an_answer_that_is_still_being_written_in_full(billed):
    world = billed(REASONS)
    await leaves_after(world, max_output_tokens=4000)
    await world.atlas.aclose()
    assert [each.usage.output_tokens for each in world.logged("attempt")] == [4000]


async def test_with_no_budget_a_request_is_closed_when_its_caller_leaves(virtual):
    world = virtual(Say("Late.", delay=30))
    await leaves_after(world)
    assert world.a.calls[0].abandoned


@pytest.mark.parametrize("kind", ["timeout", "server", "overloaded", "connection"])
async def test_an_outage_that_fails_at_once_does_not_spend_the_budget(virtual, kind):
    world = virtual(Fail(kind), "Backup.", budgets={"cap": {"period": "month", "usd": 1.0}})
    assert all(each.reply for each in await world.traffic(60))
    assert world.spend() < Decimal("0.01")


@pytest.mark.parametrize("operation", ["image", "embed"])
async def test_media_whose_caller_left_is_charged_what_the_provider_reports(virtual, operation):
    world = virtual(Say("", delay=3), budgets={"cap": {"period": "month", "usd": 1.0}})
    ask = getattr(world.atlas, operation)
    whole = await ask("default", "A cat")
    call = asyncio.create_task(ask("default", "A cat"))
    await world.clock.sleep(1)
    call.cancel()
    await world.clock.sleep(5)
    assert allowance_of(world.engine, "cap").usd == 2 * whole.cost > 0
