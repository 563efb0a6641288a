import asyncio
import contextvars
import inspect
import subprocess
import sys
import threading
from datetime import date
from enum import Enum
from functools import partial, wraps
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from atlas_core.agents.tools import ToolContext, ToolError, UnknownOutcomeError, calling, tool
from atlas_core.messages import ToolCall
from tests.support.app import eventually


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


class Address(BaseModel):
    city: str


@tool
def order_status(order_id: int, detail: Literal["short", "full"] = "short") -> str:
    """Look an order up."""
    return f"{order_id!r} {detail}"


def test_a_tool_is_described_by_its_function_and_can_still_be_called_as_it():
    assert order_status(7) == "7 short"
    assert order_status.__name__ == order_status.spec.name == "order_status"
    assert list(inspect.signature(order_status).parameters) == ["order_id", "detail"]
    assert order_status.spec.description == "Look an order up."
    assert order_status.spec.parameters == {
        "type": "object",
        "properties": {
            "order_id": {"type": "integer"},
            "detail": {"type": "string", "enum": ["short", "full"], "default": "short"},
        },
        "required": ["order_id"],
        "additionalProperties": False,
    }


async def test_arguments_arrive_in_their_parameters_types(bench):
    async def ship(
        to: Address, on: date, /, speed: Speed, json: tuple[int, int] = Field((1, 2)), _x=None
    ):
        return [to.city, on.year, speed.name, json]

    result = await bench.use(ship, to={"city": "Oslo"}, on="2027-01-02", speed="fast")
    assert result == '["Oslo",2027,"FAST",[1,2]]'
    assert await bench.use(order_status, order_id=7.0) == "7 short"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "order_id: Field required"),
        ({"order_id": "seven"}, "order_id: Input should be a valid integer"),
        ({"order_id": True}, "order_id: Input should be a valid integer"),
        ({"order_id": 7.5}, "order_id: Input should be a valid integer"),
        ({"order_id": 7, "detail": "all"}, "'short' or 'full'"),
        ({"order_id": 7, "colour": "red"}, "colour: Extra inputs"),
        ({"order_id": 7, "field_0": 1}, "field_0"),
    ],
)
async def test_arguments_that_miss_the_schema_are_refused_with_the_valid_choices(
    bench, arguments, cause
):
    problem = await bench.problem(order_status, **arguments)
    assert cause in problem
    assert 'order_id (integer, required), detail ("short" or "full")' in problem


async def test_broken_json_is_refused_even_by_a_tool_that_needs_no_arguments(bench):
    call = ToolCall("id", "now", {}, broken_arguments='{"a')
    assert "not a valid JSON" in await tool(lambda: 1).validate(call, bench.context)


async def test_deeply_nested_arguments_are_refused(bench):
    value = []
    for _ in range(2000):
        value = [value]
    assert "nest more than" in await bench.problem(lambda data: 1, data=value)


async def test_the_context_is_given_to_the_tool_and_hidden_from_the_model(bench):
    @tool
    def whoami(context: ToolContext) -> str:
        return f"{context.user} {context.conversation} {context.workspace.is_dir()}"

    assert whoami.spec.parameters["properties"] == {}
    assert await bench.use(whoami) == "ana c1 True"
    assert "was not run" in await bench.use(whoami, context={"user": "root"})


def _raises(amount):
    if amount > 100:
        raise ValueError("Too much.")


async def _awaited(context: ToolContext, **arguments):
    return "Too much." if arguments["amount"] > 100 and context.user == "ana" else None


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        (lambda amount: "Too much." if amount > 100 else None, "Too much."),
        (lambda amount: amount <= 100, "check refused"),
        (lambda amount, currency: currency == "EUR" and amount <= 100, "check refused"),
        (_raises, "Too much."),
        (_awaited, "Too much."),
    ],
)
async def test_a_tools_own_check_refuses_before_it_runs(bench, check, reason):
    paid = []

    @tool(check=check)
    def refund(amount: Annotated[int, Field(gt=0)], currency: str = "EUR") -> None:
        paid.append(amount)

    assert reason in await bench.use(refund, amount=101)
    assert await bench.use(refund, amount=100) == "Done."
    assert paid == [100]


async def test_mistakes_in_a_tools_definition_are_named_before_any_request(bench):
    def locked(lock: threading.Thread): ...

    with pytest.raises(TypeError, match="tool locked have no JSON form"):
        await bench.find(locked)
    with pytest.raises(TypeError, match=r"takes total, but .*: order_id, detail"):
        await bench.find(tool(order_status, check=lambda total: True))
    with pytest.raises(ValueError, match="above zero"):
        tool(locked, timeout=0)


async def test_methods_and_partials_are_tools_too(bench):
    class Shop:
        name = "lamps"

        @tool(approval=True)
        def find(self, item: str, tenant: str = "any") -> str:
            return f"{self.name} {item} {tenant}"

    assert await bench.use(Shop().find, item="red") == "lamps red any"
    assert Shop().find.needs_approval([])
    assert not Shop().find.needs_approval(["find"])
    fixed = partial(Shop.find.function, Shop(), tenant="ours")
    assert await bench.use(fixed, item="red") == "lamps red ours"
    assert "was not run" in await bench.use(fixed, item="red", tenant="theirs")


async def test_a_wrapped_tool_keeps_its_approval_and_its_check(bench):
    @tool(approval=True, check=lambda amount: amount < 10)
    async def refund(amount: int, currency: str = "EUR") -> str:
        return f"{amount} {currency}"

    @wraps(refund)
    async def traced(**arguments):
        return f"traced {await refund(**arguments)}"

    for wrapped, result in ((traced, "traced 1 EUR"), (partial(refund, currency="NOK"), "1 NOK")):
        assert (await bench.find(wrapped)).needs_approval([])
        assert "check refused" in await bench.use(wrapped, amount=10)
        assert await bench.use(wrapped, amount=1) == result


async def test_a_returned_error_string_goes_on_as_it_is_but_for_known_keys(bench):
    said = "Error: /srv/app/config is missing; see postgres://me:example@db"
    assert await bench.use(lambda: said) == said
    assert await bench.use(lambda: f"key {bench.key}") == "key [redacted]"


async def test_a_long_result_is_cut_and_says_so(bench):
    result = await bench.use(tool(lambda: "x" * 95 + bench.key * 9, max_result_characters=100))
    assert result == "x" * 95 + "[reda\n[Truncated: the first 100 of 185 characters.]"
    assert len(await bench.use(lambda: "x" * 10**6)) < 21_000


@pytest.mark.parametrize(
    "error", [SystemExit(2), StopIteration(), asyncio.CancelledError(), TimeoutError("db")]
)
async def test_whatever_a_tool_raises_becomes_an_ordinary_error(bench, error):
    def blocking():
        raise error

    async def awaited():
        raise error

    for function in (blocking, awaited):
        assert (await bench.use(function)).startswith("Error: ")


async def test_a_tool_error_gives_the_model_just_its_message(bench):
    def find():
        raise ToolError("No such order.")

    assert await bench.use(find) == "Error: No such order."


async def test_a_blocking_tool_sees_the_callers_context_variables(bench):
    tenant = contextvars.ContextVar("tenant")
    tenant.set("ours")
    assert await bench.use(lambda: tenant.get()) == "ours"


async def test_an_async_tool_is_cancelled_at_its_timeout_and_its_outcome_is_unknown(bench):
    ended = []

    @tool(timeout=0.01)
    async def stuck():
        try:
            await asyncio.Event().wait()
        finally:
            ended.append(True)

    result = await bench.use(stuck)
    assert "timed out" in result
    assert "outcome is unknown" in result
    assert ended == [True]


async def test_stuck_blocking_tools_leave_the_loops_executor_free(bench):
    release = threading.Event()
    stuck = tool(lambda: release.wait(), timeout=0.01)
    try:
        runs = [stuck.run({}, bench.context) for _ in range(40)]
        outcomes = await asyncio.gather(*runs, return_exceptions=True)
        assert all(isinstance(outcome, UnknownOutcomeError) for outcome in outcomes)
        assert await asyncio.to_thread(lambda: "free") == "free"
    finally:
        release.set()


async def test_a_tool_with_too_many_stuck_calls_is_out_of_use_until_they_end(bench, monkeypatch):
    monkeypatch.setattr(calling, "MOST_STUCK", 2)
    release, entered = threading.Event(), []

    def hang():
        entered.append(True)
        release.wait()

    try:
        for count in (1, 2):
            given_up = asyncio.create_task(bench.use(hang))
            await asyncio.to_thread(eventually, lambda count=count: len(entered) == count)
            given_up.cancel()
            await asyncio.wait([given_up])
        assert "out of use" in await bench.use(hang)
        assert len(entered) == 2
        assert await bench.use(order_status, order_id=7) == order_status(7)
    finally:
        release.set()
    while "out of use" in await bench.use(hang):
        await asyncio.sleep(0.01)
    assert len(entered) == 3


def test_a_stuck_blocking_tool_does_not_hold_up_the_exit():
    program = """
import asyncio, pathlib, threading
from atlas_core.agents.tools import ToolContext, UnknownOutcomeError, tool
stuck = tool(lambda: threading.Event().wait(), timeout=0.2)
try:
    asyncio.run(stuck.run({}, ToolContext(None, None, pathlib.Path())))
except UnknownOutcomeError:
    print("unknown")
"""
    assert subprocess.check_output([sys.executable, "-c", program], timeout=120) == b"unknown\n"
