"""Agents' runs on a real engine."""

import asyncio
import time

import pytest

from atlas_core.engine import Engine
from atlas_core.messages import Message
from tests.support.provider import chain_settings


class Rig:
    """An engine whose agent "helper" asks chain "default", with the events that listeners heard."""

    def __init__(self, settings, **options):
        self.events = []
        self.engine = Engine(settings, listeners=[self.events.append], **options)
        self.runner = self.engine.runner

    async def run(self, text="Hello", **options):
        prompt = (Message("user", text),) if text else ()
        return await self.runner.run("helper", prompt, **options)

    def heard(self, event_type):
        return [event for event in self.events if isinstance(event, event_type)]

    def stored(self, name="c", user=None):
        store = self.runner.conversations
        return [entry.item for entry in store.entries(store.find(user, name))]


@pytest.fixture
async def rig():
    """`rig(*servers, agent={…}, tools=[…], middleware=[…], **tables)` makes a `Rig`."""
    rigs = []

    def make(*servers, agent=None, tools=(), middleware=(), **tables):
        helper = {"tools": [tool.name for tool in tools]} | (agent or {})
        tables.setdefault("retry", {"max_attempts": 1})
        settings = chain_settings(*servers, agents={"helper": helper}, **tables)
        rigs.append(Rig(settings, tools=tools, middleware=middleware))
        return rigs[-1]

    yield make
    for made in rigs:
        await made.engine.aclose()


async def until(condition, timeout=60):
    """The first true value of `condition()`, with the loop running meanwhile."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        await asyncio.sleep(0.01)
    return value


def said(request):
    """A received request's messages after the instructions, as (role, text)."""
    return [(m.role, m.text) for m in request.messages if m.role != "system"]


def assert_paired(messages):
    """Each tool call is followed at once by its result, and no result stands alone."""
    expected = []
    for message in messages:
        if message.role == "tool":
            assert expected, "A result has no call."
            assert message.tool_call_id == expected.pop(0)
        else:
            assert not expected, "A call has no result."
            expected = [call.id for call in message.tool_calls]
    assert not expected, "A call has no result."
