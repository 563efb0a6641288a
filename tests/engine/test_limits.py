"""Rate and concurrency limits, on a virtual clock."""

import asyncio
from bisect import bisect_left
from collections import Counter

import pytest

from atlas_core import Settings, Usage, errors
from atlas_core.providers.scripted import Fail, Raw, Say
from tests.support.virtual import PRICES

FINE = Say("Fine.", delay=0.5, usage=Usage(900, 100))
PROMPT = "word " * 720


def busiest_minute(times):
    times = sorted(times)
    return max(bisect_left(times, at + 60) - index for index, at in enumerate(times))


async def test_a_full_model_overflows_to_the_next_with_no_request(virtual):
    world = virtual(FINE, FINE, models={"a": {"rpm": 10}})
    asked = await world.traffic(15)
    assert [each.model for each in asked] == ["a/m"] * 10 + ["b/m"] * 5
    assert [skip.kind for skip in world.logged("skip")] == ["full"] * 5
    assert (await world.ask(after=50)).model == "a/m"


async def test_a_providers_limit_covers_all_its_models(virtual):
    world = virtual(FINE, provider={"a": {"rpm": 4}})
    asked = [await world.ask(target=f"a/model-{n}", timeout=5) for n in range(6)]
    assert [bool(each.reply) for each in asked] == [True] * 4 + [False] * 2


async def test_with_no_model_left_callers_queue_and_the_rate_holds(virtual):
    world = virtual(FINE, models={"a": {"rpm": 100}})
    asked = await world.traffic(300, every=0)
    assert all(each.reply for each in asked)
    assert 90 <= busiest_minute(world.a.times) <= 100 and world.now < 200
    assert {wait.kind for wait in world.logged("wait")} == {"queued"}


async def test_queued_calls_count_once_with_the_longest_wait(virtual):
    world = virtual(FINE, FINE, models={"a": {"rpm": 2}, "b": {"rpm": 1}})
    calls = asyncio.create_task(world.traffic(8, every=0))
    await world.clock.sleep(20)
    assert world.engine.snapshot.states.in_flight() == {"a/m": (0, 0, 5, 20)}
    await calls
    assert not world.engine.snapshot.states.in_flight()


async def test_a_burst_of_exactly_the_limit_is_not_held_back(virtual):
    world = virtual(FINE, models={"a": {"rpm": 100}})
    assert max(each.wait for each in await world.traffic(100, every=0)) < 1


async def test_tokens_hold_by_what_was_really_used(virtual):
    world = virtual(FINE, models={"a": {"tpm": 50_000}})
    asked = await world.traffic(150, every=0.1, prompt=PROMPT)
    assert all(each.reply for each in asked)
    assert 45 <= busiest_minute(world.a.times) <= 50


async def test_a_request_past_a_whole_minutes_tokens_skips_the_model(virtual):
    world = virtual(FINE, FINE, models={"a": {"tpm": 500}})
    assert (await world.ask(PROMPT)).model == "b/m"
    assert isinstance((await world.ask(PROMPT, target="a/m")).error, errors.ContextOverflowError)
    assert (await world.ask()).model == "a/m"


@pytest.mark.parametrize("step", [FINE, Fail("invalid_request", delay=0.5)], ids=["ok", "failing"])
async def test_concurrency_holds_and_every_slot_comes_back(virtual, step):
    world = virtual(step, models={"a": {"max_concurrent": 3}})
    leaving = asyncio.create_task(world.traffic(6, every=0))
    await world.clock.sleep(0.25)
    leaving.cancel()
    await asyncio.wait([leaving])
    world.a.times.clear()
    await world.traffic(30, every=0)
    assert list(Counter(world.a.times).values()) == [3] * 10


async def test_a_caller_queues_up_to_its_deadline(virtual):
    world = virtual(FINE, models={"a": {"rpm": 1}})
    await world.ask()
    late = await world.ask(timeout=10)
    assert isinstance(late.error, errors.RateLimitError) and round(late.wait) == 10
    assert 45 < late.error.retry_after < 60 and "rpm = 1" in str(late.error)
    assert (await world.ask()).reply


async def test_a_queued_call_takes_whichever_model_has_room_first(virtual):
    world = virtual(FINE, FINE, models={"a": {"rpm": 1}, "b": {"max_concurrent": 1}})
    asked = await world.traffic(4, every=0)
    assert [each.model for each in asked] == ["a/m", "b/m", "b/m", "b/m"] and world.now < 2


@pytest.mark.parametrize("limit", [{"rpm": 120}, {"tpm": 120_000}, {"max_concurrent": 2}], ids=str)
async def test_a_batch_job_does_not_starve_the_chat(virtual, limit):
    world = virtual(FINE, models={"a": limit})
    batch = asyncio.create_task(world.traffic(400, every=0, user="batch", prompt=PROMPT))
    chat = [await world.ask(PROMPT, after=20, user="ana") for _ in range(4)]
    assert not batch.done()
    assert max(each.wait for each in chat) < 2
    assert all(each.reply for each in await batch)


def change_limits(world, **limits):
    """As a saved revision of the settings does."""
    tables = world.engine.settings.to_dict()
    tables["providers"]["a"]["models"]["m"] = PRICES | limits
    world.engine._configuration.use(Settings.from_dict(tables), world.engine.revision + 1)
    world.engine.refresh()


@pytest.mark.parametrize("limits", [{}, {"rpm": 1000}], ids=["removed", "raised"])
async def test_queued_calls_follow_a_limit_that_is_eased(virtual, limits):
    world = virtual(FINE, models={"a": {"rpm": 2}})
    calls = asyncio.create_task(world.traffic(10, every=0))
    await world.clock.sleep(5)
    change_limits(world, **limits)
    asked = await calls
    assert all(each.reply for each in asked) and world.now < 7


async def test_a_limit_that_is_removed_and_set_again_holds(virtual):
    world = virtual(FINE, models={"a": {"rpm": 2}})
    change_limits(world)
    change_limits(world, rpm=2)
    assert sum(bool(each.reply) for each in await world.traffic(4, timeout=3)) == 2


async def test_a_limit_that_is_lowered_under_a_queue_leaves_no_backlog_behind(virtual):
    world = virtual(FINE, models={"a": {"tpm": 1500}})
    calls = asyncio.create_task(world.traffic(3, every=0, prompt=PROMPT, timeout=10))
    await world.clock.sleep(5)
    change_limits(world, tpm=800)
    await calls
    assert [limit.backlog for limit in world.engine.snapshot.model("a/m").limits] == [0]


def with_headers(world, limit, names):
    """A provider with a fixed window of 30 seconds, which says what is left of it."""
    used = Counter()

    def rule(request):
        window, into = divmod(world.now, 30)
        used[window] += 1
        if used[window] > limit:
            return Fail("rate_limit", retry_after=30 - into)
        headers = dict(zip(names, (limit, limit - used[window], f"{30 - into}s"), strict=True))
        body = {"choices": [{"message": {"content": "Fine."}, "finish_reason": "stop"}]}
        return Raw(body=body, headers={k: str(v) for k, v in headers.items()}, delay=1.5)

    return rule


async def test_a_providers_headers_turn_calls_away_before_its_429(virtual):
    names = [f"x-ratelimit-{field}-requests" for field in ("limit", "remaining", "reset")]
    world = virtual(None, FINE)
    world.a.rule = with_headers(world, 10, names)
    asked = await world.traffic(90)
    assert 28 <= sum(each.model == "a/m" for each in asked) <= 30
    assert not world.logged("attempt", kind="rate_limit")
    assert world.logged("attempt", model="a/m")[0].rate_limits == {"requests": [9, 10]}
