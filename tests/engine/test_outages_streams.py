"""Streams that break after some text, on default settings and a virtual clock."""

import pytest

from atlas_core import errors
from atlas_core.events import Scope
from atlas_core.messages import Message, ReasoningPartDelta, Request, TextPartDelta
from atlas_core.providers.scripted import Call, Fail, Hang, Raw, Say
from tests.support.virtual import is_probe

BEGUN, WHOLE = "The total is 4", "The total is 42, in all."
BREAKS = ["cut", "end", "hang", "stall", "garbage", Fail("overloaded")]


@pytest.mark.parametrize("then", BREAKS, ids=str)
@pytest.mark.parametrize("pieces", [WHOLE, [WHOLE], list(WHOLE)], ids=["words", "one", "letters"])
async def test_the_next_model_goes_on_from_the_text_that_was_sent(virtual, then, pieces):
    world = virtual(Say(BEGUN, then=then), Say(pieces, thinking="Hm."))
    asked = await world.ask(stream=True)
    assert (asked.text, asked.reply.text, asked.model) == (WHOLE, WHOLE, "b/m")
    assert [each.scope.purpose for each in asked.reply.attempts] == ["answer", "resume"]
    assert [m.text for m in world.b.requests[0].messages[:2]] == ["Hi", BEGUN]


@pytest.mark.parametrize(
    "other",
    ["The total is 52.", "The total", Say(calls=[Call("add")]), Fail("server")],
    ids=["differs", "is shorter", "calls a tool", "fails"],
)
async def test_an_answer_that_does_not_go_on_ends_in_the_first_error(virtual, other):
    world = virtual(Say(BEGUN, then="cut"), other)
    asked = await world.ask(stream=True)
    assert asked.text == BEGUN
    assert isinstance(asked.error, errors.StreamInterruptedError) and asked.error.provider == "a"
    assert (world.a.count, world.b.count) == (1, 1)


async def test_an_answer_that_differs_is_closed_and_counts_against_no_model(virtual):
    world = virtual(Say(BEGUN, then="end"), Say(["Another", 100, " answer."]))
    asked = [await world.ask(stream=True) for _ in range(5)]
    assert max(each.wait for each in asked) < 1
    assert all(request.abandoned for request in world.b.requests)
    assert [event.model for event in world.logged("breaker")] == ["a/m"]


async def test_a_stream_is_resumed_as_often_as_there_are_models(virtual):
    world = virtual(Say("The total", then="cut"), Say(BEGUN, then="cut"), WHOLE)
    asked = await world.ask(stream=True)
    assert (asked.text, asked.model) == (WHOLE, "c/m")


async def test_a_stream_whose_model_has_gone_silent_is_resumed_before_the_idle_timeout(virtual):
    world = virtual(lambda r: Hang() if is_probe(r) else Say(BEGUN, then="hang"), WHOLE)
    asked = await world.ask(stream=True)
    assert asked.text == WHOLE and asked.wait <= 12


@pytest.mark.parametrize("written", ["2, in all.", WHOLE], ids=["continued", "echoed"])
async def test_a_model_that_takes_a_prefill_gets_one(virtual, written):
    world = virtual(Say(BEGUN, then="cut"), written, presets={"b": "llamacpp"})
    asked = await world.ask(stream=True)
    assert (asked.text, asked.reply.text) == (WHOLE, WHOLE)
    last = world.b.requests[0].messages[-1]
    assert (last.role, last.text) == ("assistant", BEGUN)


async def deltas_of(world):
    deltas = []
    request = Request((Message("user", "Hi"),))
    try:
        await world.engine.complete("default", request, Scope(), on_delta=deltas.append)
    except errors.AtlasError as error:
        deltas.append(error)
    return deltas


async def test_pieces_of_a_tool_call_that_have_gone_out_end_resuming(virtual):
    world = virtual(Say(BEGUN, calls=[Call("add", {"n": 1})], then="cut"), WHOLE)
    assert isinstance((await deltas_of(world))[-1], errors.StreamInterruptedError)
    assert not world.b.count


NAME_ONLY = (
    'data: {"choices": [{"delta": {"tool_calls": '
    '[{"index": 0, "id": "c1", "function": {"name": "first", "arguments": ""}}]}}]}\n\n'
)


async def test_a_tool_call_that_breaks_before_its_arguments_is_replaced(virtual):
    world = virtual(Raw(200, NAME_ONLY, cut=True), Call("second", {"n": 1}))
    assert {delta.name for delta in await deltas_of(world)} == {"second"}


async def test_a_tool_call_without_arguments_reaches_the_caller(virtual):
    end = 'data: {"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}\n\n'
    world = virtual(Raw(200, NAME_ONLY + end))
    assert [delta.name for delta in await deltas_of(world)] == ["first"]


async def test_reasoning_that_has_gone_out_does_not_prevent_a_fallback(virtual):
    world = virtual(Say([], thinking="Hm.", then="cut"), "Whole.")
    assert await deltas_of(world) == [ReasoningPartDelta("Hm."), TextPartDelta("Whole.")]
    assert len(world.b.requests[0].messages) == 1


@pytest.mark.parametrize("then", ["hang", "stall"])
async def test_a_model_that_stalls_in_every_answer_is_left_long_before_the_idle_timeout(
    virtual, then
):
    world = virtual(Say(BEGUN, then=then), WHOLE)
    calls = await world.traffic(100, stream=True)
    assert {asked.text for asked in calls} == {WHOLE}
    assert max(asked.wait for asked in calls) < 12
    assert len(world.a.calls) < 13


async def test_a_healthy_model_may_pause_in_mid_answer(virtual):
    pausing = Say([BEGUN, 45.0, WHOLE.removeprefix(BEGUN)])
    world = virtual(lambda request: "Alive." if is_probe(request) else pausing, WHOLE)
    calls = await world.traffic(200, stream=True)
    assert {asked.model for asked in calls} == {"a/m"}
    assert world.b.count == 0
    assert world.purposes()["probe"] < 15
