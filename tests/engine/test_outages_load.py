"""Retry storms, rate limits and bad neighbours, on default settings and a virtual clock."""

import pytest

from atlas_core.events import Scope
from atlas_core.messages import Message, Request
from atlas_core.providers.scripted import Fail, Say

FINE = Say("Fine.", delay=1)
DOWN, LIMITED = Fail("overloaded", delay=0.05), Fail("rate_limit", delay=0.05)


async def test_200_callers_of_two_models_that_are_down_make_at_most_500_requests(virtual):
    world = virtual(DOWN, DOWN)
    asked = await world.traffic(200, every=0)
    assert all(each.error for each in asked) and max(each.wait for each in asked) < 30
    assert world.a.count + world.b.count <= 500


async def test_100_callers_of_two_models_that_limit_make_at_most_300_requests(virtual):
    world = virtual(LIMITED, LIMITED)
    asked = await world.traffic(100, every=0)
    assert all(each.error for each in asked)
    assert world.a.count + world.b.count <= 300


def capacity(world, rate):
    """A token bucket that holds one second's requests."""
    room, at = rate, 0.0

    def rule(request):
        nonlocal room, at
        room, at = min(rate, room + (world.now - at) * rate), world.now
        if room < 1:
            return LIMITED
        room -= 1
        return FINE

    return rule


@pytest.mark.parametrize("rate", [1, 3, 10])
@pytest.mark.parametrize(("count", "every"), [(100, 0), (120, 0.1)], ids=["burst", "steady"])
async def test_a_capacity_limit_answers_no_fewer_than_retries_without_a_budget(
    virtual, rate, count, every
):
    answered = []
    for tables in ({}, {"retry": {"budget": 100}}):
        world = virtual(None, None, **tables)
        world.a.rule, world.b.rule = capacity(world, rate), capacity(world, rate)
        answered.append(sum(1 for each in await world.traffic(count, every=every) if each.reply))
    assert answered[0] >= answered[1] > 0


async def test_a_model_that_limits_and_names_no_wait_is_seldom_asked_first(virtual):
    world = virtual(LIMITED, FINE)
    assert {each.model for each in await world.traffic(30)} == {"b/m"}
    assert world.a.count <= 10
    world.a.rule = FINE
    assert (await world.traffic(40))[-1].model == "a/m"


@pytest.mark.parametrize("takes", [0.5, 30])
@pytest.mark.parametrize(("count", "every"), [(1, 0), (200, 0), (300, 0.02)])
async def test_a_lone_model_that_is_down_for_2_seconds_fails_nobody(virtual, count, every, takes):
    world = virtual(lambda request: DOWN if world.now < 2 else Say("Fine.", delay=takes))
    asked = await world.traffic(count, every=every)
    assert all(each.reply for each in asked)
    assert max(each.wait for each in asked) < takes + 10


async def test_a_lone_script_gets_all_its_attempts_every_time(virtual):
    world = virtual(DOWN)
    assert [len((await world.ask()).error.attempts) for _ in range(4)] == [5] * 4


async def test_a_recovered_model_gets_its_traffic_back_gradually(virtual):
    world = virtual(DOWN, FINE)
    await world.traffic(5)
    world.a.rule = FINE
    assert (await world.ask(after=60)).model == "a/m"
    at_once = await world.traffic(100, every=0)
    await world.clock.sleep(30)
    later = await world.traffic(100, every=0)
    assert 0 < sum(each.model == "a/m" for each in at_once) < 20
    assert {each.model for each in at_once} == {"a/m", "b/m"}
    assert {each.model for each in later} == {"a/m"}


def only_for(prompt, fault):
    return lambda request: fault if request.prompt == prompt else FINE


@pytest.mark.parametrize(
    "fault",
    [Fail("server"), Fail("rate_limit", retry_after=60), Fail("rate_limit"), Fail("quota")],
    ids=["500", "429 with a wait", "429", "quota"],
)
async def test_what_one_users_requests_draw_affects_nobody_else(virtual, fault):
    world = virtual(only_for("Poison", fault), FINE)
    for _ in range(2):
        before = world.a.count
        for _ in range(8):
            assert (await world.ask("Poison", user="one")).model == "b/m"
        assert world.a.count - before <= 5
        others = await world.traffic(30, every=0, user="another")
        others += await world.traffic(60, every=0, user="a third")
        assert {each.model for each in others} == {"a/m"}


async def model_for(world, prompt, key, user):
    request = Request((Message("user", prompt),))
    return (await world.engine.complete("default", request, Scope(user=user, key=key))).model


@pytest.mark.parametrize(
    "fault", [Fail("server"), Fail("rate_limit", retry_after=60), Fail("rate_limit")]
)
@pytest.mark.parametrize(("user", "others_get"), [("one", "a/m"), (None, "b/m")])
async def test_one_user_of_several_keys_is_still_one_user(virtual, fault, user, others_get):
    world = virtual(only_for("Poison", fault), FINE)
    for key in (None, "web", "batch") * 3:
        assert await model_for(world, "Poison", key, user) == "b/m"
    assert await model_for(world, "Hi", "a fourth", user) == "b/m"
    assert await model_for(world, "Hi", "web", "another") == others_get


@pytest.mark.parametrize("fault", [Fail("server"), Fail("rate_limit", retry_after=60)])
async def test_a_second_users_failure_applies_it_to_everyone(virtual, fault):
    world = virtual(fault, FINE)
    for _ in range(5):
        await world.ask(user="one")
    before = world.a.count
    for user in ("second", "third", "fourth"):
        assert (await world.ask(user=user)).model == "b/m"
    assert world.a.count == before + 1


@pytest.mark.parametrize("fault", [Fail("server"), Fail("rate_limit", retry_after=30)])
@pytest.mark.parametrize("restart", [False, True], ids=["same process", "new process"])
async def test_a_step_back_of_the_system_clock_locks_no_model_out(virtual, fault, restart):
    world = virtual(fault, FINE)
    await world.traffic(5)
    world.engine.refresh()
    if restart:
        world = virtual(fault, FINE)
    before = world.clock.now
    world.clock.now = lambda: before() - 3600
    assert (await world.ask()).model == "b/m"
    world.a.rule = FINE
    assert (await world.ask(after=70)).model == "a/m"
