"""Models that go quiet, on default settings and a virtual clock."""

import asyncio
import math
from decimal import Decimal
from random import Random

import pytest

from atlas_core import Usage
from atlas_core.engine.latency_history import load_latencies
from atlas_core.providers.scripted import Fail, Hang, Raw, Say
from tests.support.virtual import is_probe

BACKUP = Say("From the backup.", delay=1)
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def percentile(asked, share):
    return sorted(each.wait for each in asked)[math.ceil(share * len(asked)) - 1]


def slow_unless_probed(step):
    return lambda request: Say("alive", delay=0.4) if is_probe(request) else step


@both_ways
async def test_a_hung_model_is_left_within_12_seconds_and_then_skipped(virtual, stream):
    world = virtual(Hang(), BACKUP)
    asked = await world.traffic(200, stream=stream)
    assert {each.model for each in asked} == {"b/m"}
    assert max(each.wait for each in asked) <= 12 + 1
    assert {round(each.wait, 3) for each in asked if each.at >= 20} == {1}
    assert len(world.a.calls) <= 12 and world.a.count - len(world.a.calls) <= 4
    left = asked[0].reply.attempts[0]
    assert (left.kind, left.code) == ("timeout", "stalled")


@both_ways
async def test_a_caller_with_a_timeout_of_4_is_answered_from_the_first_call(virtual, stream):
    world = virtual(Hang(), BACKUP)
    asked = await world.traffic(40, stream=stream, timeout=4)
    assert {each.model for each in asked} == {"b/m"}
    assert [(a.kind, a.scope.purpose) for a in asked[0].reply.attempts] == [
        ("superseded", "answer"),
        ("ok", "hedge"),
    ]
    assert len(world.a.calls) <= 12


@both_ways
@pytest.mark.parametrize("timeout", [None, 4])
async def test_a_hung_model_costs_under_5_percent_of_a_budget(virtual, stream, timeout):
    world = virtual(Hang(), BACKUP, budgets={"cap": {"period": "day", "usd": 5.0}})
    asked = await world.traffic(60, stream=stream, timeout=timeout)
    assert {each.model for each in asked} == {"b/m"}
    assert max(each.wait for each in asked) <= 12 + 1
    assert 0 < world.spend() < Decimal("0.25")


@pytest.mark.parametrize("timeout", [None, 4])
async def test_a_second_attempt_is_not_blocked_by_the_first_ones_reservation(virtual, timeout):
    world = virtual(Hang(), BACKUP, budgets={"cap": {"period": "day", "usd": 0.1}})
    asked = await world.ask(timeout=timeout)
    assert asked.model == "b/m" and asked.wait <= 11


@both_ways
async def test_a_model_whose_every_first_token_takes_20_seconds_is_not_waited_for(virtual, stream):
    world = virtual(Say("Late.", delay=20), BACKUP)
    asked = await world.traffic(150, every=2, stream=stream)
    assert all(each.reply for each in asked)
    assert max(each.wait for each in asked) <= 15


@pytest.mark.parametrize("every", [0.2, 5])
async def test_one_stream_in_20_that_hangs_is_hedged(virtual, every):
    random = Random(1)

    def rule(request):
        delay = 0.3 * random.lognormvariate(0, 0.3)
        return Hang() if random.random() < 0.05 else Say("Quick.", delay=delay)

    world = virtual(rule, Say("From the backup.", delay=0.3))
    asked = await world.traffic(600, every=every, stream=True)
    assert all(each.reply for each in asked)
    assert percentile(asked, 0.99) < 3
    assert world.purposes()["hedge"] > 15
    assert world.a.count + world.b.count <= 660


async def test_hedges_for_being_slow_stay_within_their_share(virtual):
    world = virtual(slow_unless_probed(Say("Slow.", delay=4)), BACKUP, hedging={"after": 1.0})
    await world.traffic(200)
    assert 15 <= world.b.count <= 20


async def test_a_new_process_hedges_on_the_latencies_in_the_log(virtual):
    earlier = virtual(Say("Quick.", delay=0.3), BACKUP)
    await earlier.traffic(20, stream=True)
    earlier.engine.log.flush()
    world = virtual(slow_unless_probed(Hang()), BACKUP)
    world.clock.advance(60)
    load_latencies(world.engine.db, world.engine.snapshot, before=world.clock.now())
    asked = await world.ask(stream=True)
    assert asked.model == "b/m" and asked.wait < 3


LONG_ANSWERS = {
    "silent": Say("The long answer.", delay=60),
    "reasoning": Say([60, "The long answer."], thinking="Hm."),
    "steady": Say(list("The long answer."), pace=4),
}


@both_ways
@pytest.mark.parametrize("step", LONG_ANSWERS)
async def test_a_healthy_model_that_takes_a_minute_keeps_its_calls(virtual, stream, step):
    world = virtual(slow_unless_probed(LONG_ANSWERS[step]), BACKUP)
    first = await world.ask(stream=stream)
    assert world.purposes()["probe"] <= 3
    asked = [first, *await world.traffic(30, every=7, stream=stream)]
    assert {each.reply.text for each in asked} == {"The long answer."}
    assert not world.b.count and not world.logged("breaker")


async def test_a_long_answer_after_many_short_ones_is_not_hedged(virtual):
    world = virtual(Say("Short.", delay=0.3), BACKUP)
    await world.traffic(50)
    world.a.rule = slow_unless_probed(LONG_ANSWERS["silent"])
    assert (await world.ask()).model == "a/m"
    assert not world.b.count


async def test_a_higher_reasoning_effort_has_a_history_of_its_own(virtual):
    world = virtual(Say("Short.", delay=0.3), BACKUP)
    await world.traffic(50, stream=True)
    world.a.rule = slow_unless_probed(LONG_ANSWERS["silent"])
    assert (await world.ask(stream=True, reasoning_effort="high")).model == "a/m"
    assert not world.b.count


def one_slot(world):
    """Requests take turns, and one whose client has left gives its turn up."""
    slot = asyncio.Lock()

    async def rule(request):
        async with slot:
            await world.clock.sleep(0.4 if is_probe(request) else 60)
        return "Local."

    return rule


@both_ways
@pytest.mark.parametrize("preset", ["llamacpp", "ollama", None])
async def test_a_local_server_with_one_slot_keeps_its_calls(virtual, stream, preset):
    world = virtual(None, BACKUP, presets={"a": preset} if preset else {})
    world.a.rule = one_slot(world)
    world.a.listing = Raw(body={"data": [{"id": "m", "owned_by": "llamacpp"}]})
    asked = await world.traffic(2, every=5, stream=stream) + [await world.ask(stream=stream)]
    assert {each.model for each in asked} == {"a/m"}
    assert not world.b.count


async def test_a_local_server_that_is_frozen_is_left(virtual):
    world = virtual(Hang(), BACKUP, presets={"a": "llamacpp"})
    world.a.listing = Hang()
    asked = await world.ask()
    assert asked.model == "b/m" and asked.wait <= 12 + 1


async def test_an_unknown_server_that_was_only_busy_is_taken_back_and_remembered(virtual):
    world = virtual(None, BACKUP)
    world.a.rule = one_slot(world)
    asked = [await world.ask(after=5) for _ in range(6)]
    assert [each.model for each in asked] == ["b/m"] * 2 + ["a/m"] * 4


@both_ways
@pytest.mark.parametrize("spread", [0.6, 1.0])
async def test_a_healthy_long_tail_costs_at_most_2_percent_more(virtual, stream, spread):
    random = Random(2)

    def rule(request):
        if is_probe(request):
            return Say("alive", delay=0.4)
        return Say("Fine.", delay=1.5 * random.lognormvariate(0, spread), usage=Usage(1000, 300))

    world = virtual(rule, Say("From the backup.", delay=1, usage=Usage(1000, 300)))
    asked = await world.traffic(500, every=3, stream=stream)
    assert all(each.reply for each in asked)
    assert world.spend() <= 500 * Decimal("0.0075") * Decimal("1.02")
    assert world.b.count <= 10


@both_ways
async def test_a_lone_model_that_is_stalled_is_still_asked_and_taken_back(virtual, stream):
    world = virtual(Say("Late.", delay=20))
    asked = await world.traffic(60, stream=stream)
    assert {each.reply.text for each in asked} == {"Late."}
    assert world.logged("breaker")[-1].state == "closed"


async def test_a_stalled_model_is_waited_for_while_the_backup_fails(virtual):
    world = virtual(Say("Late.", delay=40), Fail("server"))
    assert (await world.ask()).model == "a/m"


async def test_the_backup_is_retried_beside_a_stalled_model(virtual):
    replies = iter([Fail("overloaded"), BACKUP])
    world = virtual(Hang(), lambda request: next(replies))
    asked = await world.ask()
    assert asked.model == "b/m" and asked.wait < 15


async def test_a_model_that_answers_again_gets_its_calls_back_at_no_callers_cost(virtual):
    world = virtual(lambda request: Hang() if world.now < 100 else Say("Back.", delay=1), BACKUP)
    asked = await world.traffic(200)
    assert {each.model for each in asked if each.at > 170} == {"a/m"}
    assert {round(each.wait, 3) for each in asked if each.at >= 20} == {1}


def hung_until(world, moment):
    return lambda request: Hang() if world.now < moment else Say("Back.", delay=1)


@both_ways
async def test_calls_that_a_lone_model_lost_in_a_stall_are_sent_again(virtual, stream):
    world = virtual(None)
    world.a.rule = hung_until(world, 30)
    asked = await world.traffic(25, every=2, stream=stream)
    assert {each.reply.text for each in asked} == {"Back."}
    assert max(each.at + each.wait for each in asked if each.at < 30) < 45
    assert world.spend() < Decimal("0.01")


async def test_a_lone_model_with_long_answers_is_asked_again_after_a_stall_too(virtual):
    long_answer = slow_unless_probed(Say("Long.", delay=20))
    world = virtual(lambda request: Hang() if world.now < 30 else long_answer(request))
    asked = await world.traffic(15, every=3)
    assert all(each.reply for each in asked) and world.now < 80


@both_ways
async def test_a_lone_unknown_server_with_one_slot_has_no_request_taken_as_lost(virtual, stream):
    world = virtual(None)
    world.a.rule = one_slot(world)
    asked = await world.traffic(2, every=15, stream=stream)
    assert all(each.reply for each in asked) and len(world.a.calls) == 2


@pytest.mark.parametrize("count", [1, 20])
@pytest.mark.parametrize("back", ["a", "b"])
async def test_where_all_models_hang_the_first_to_recover_answers(virtual, back, count):
    world = virtual(Hang(), Hang())
    world.providers[back].rule = hung_until(world, 30)
    asked = await world.traffic(count, every=2)
    assert {each.model for each in asked} == {f"{back}/m"}
    assert max(each.at + each.wait for each in asked) < 60


@pytest.mark.parametrize("own", [{}, {"max_concurrent": 5}], ids=["unlimited", "limited"])
async def test_calls_queue_for_a_full_backup_and_not_at_a_stalled_model(virtual, own):
    world = virtual(Hang(), BACKUP, models={"a": own, "b": {"max_concurrent": 2}})
    await world.ask()
    asked = await world.traffic(30, every=0)
    assert {each.model for each in asked} == {"b/m"}
    assert (round(max(each.wait for each in asked)), len(world.a.calls)) == (15, 1)


async def test_queued_calls_go_to_a_stalled_model_once_it_is_back(virtual):
    world = virtual(None, BACKUP, models={"b": {"rpm": 1}})
    world.a.rule = hung_until(world, 30)
    asked = await world.traffic(6, every=0)
    assert all(each.reply for each in asked) and world.now < 90


async def test_a_rare_caller_finds_out_that_a_stalled_model_is_back(virtual):
    world = virtual(Hang(), BACKUP)
    await world.ask()
    world.a.rule = "Back."
    assert (await world.ask(after=3600)).model == "a/m"


async def test_with_hedging_off_nothing_extra_is_sent(virtual):
    world = virtual(Say("Late.", delay=40), BACKUP, hedging={"enabled": False})
    assert (await world.ask(timeout=60)).model == "a/m"
    assert (world.a.count, world.b.count) == (1, 0)


async def test_an_image_is_neither_hedged_for_being_slow_nor_probed_with_a_request(virtual):
    world = virtual(Say("", delay=40), BACKUP, hedging={"after": 1.0})
    assert (await world.atlas.image("default", "A cat")).model == "a/m"
    assert (world.a.count, world.b.count) == (1, 0)


@pytest.mark.parametrize(
    ("step", "leaves_after", "kind"),
    [
        (Hang(), 30, "abandoned"),
        (Hang(), 2, "cancelled"),
        (Say(["Begun", *[1, " more"] * 60]), 30, "cancelled"),
    ],
)
async def test_only_a_caller_who_leaves_after_a_long_silence_was_hurt(
    virtual, step, leaves_after, kind
):
    world = virtual(step)
    call = asyncio.create_task(world.ask(stream=True))
    await world.clock.sleep(leaves_after)
    call.cancel()
    await asyncio.wait([call])
    assert [event.kind for event in world.logged("call")] == [kind]
    assert [each.kind for each in world.logged("attempt", number=1)] == [kind]


async def test_calls_in_flight_are_known_with_the_oldest_wait(virtual):
    world = virtual(Say("Fine.", delay=4))
    calls = asyncio.create_task(world.traffic(3))
    await world.clock.sleep(2.5)
    assert world.engine.snapshot.states.in_flight() == {"a/m": (3, 2.5, 0, 0)}
    await calls
    assert not world.engine.snapshot.states.in_flight()
