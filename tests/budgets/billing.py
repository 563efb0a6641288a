"""A provider on the virtual clock that bills all that it generates, by its own count."""

import asyncio
import math
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from random import Random

import orjson

from atlas_core.providers.http import ConnectionLostError, HttpResponse
from atlas_core.providers.liveness import LIVENESS_PROMPT
from tests.support.transport import StreamedResponse, json_response
from tests.support.virtual import PRICES, VirtualWorld

_PIECE_TOKENS = 50


@dataclass(frozen=True)
class Habit:
    """How a model answers. Counts are tokens, and times are seconds after the request."""

    unseen: int = 0
    seen: int = 200
    rate: float = 200
    reports_usage: bool = True
    #: "reset" or an HTTP status, which a proxy gives in place of the response.
    lost: str | int | None = None
    #: A stream is cut after this many pieces.
    cut_after: int | None = None
    #: When the proxy does that. The model finishes its answer all the same.
    lost_at: float = 0.0
    #: The model does nothing for this long, and bills nothing for it.
    queued: float = 0.0
    #: Its answer is in these characters, this many to a token.
    alphabet: str = "abcdefg "
    width: int = 4

    def text(self, start, tokens):
        return _characters(self.alphabet)[start * self.width : (start + tokens) * self.width]


@cache
def _characters(alphabet):
    """They do not repeat, which Atlas would take for a model in a loop."""
    return "".join(Random(0).choices(alphabet, k=20_000))


HUNG = Habit(queued=math.inf)


class BillingProvider:
    """Chat Completions. It stops a stream whose client has left, and finishes any other answer."""

    def __init__(self, clock, habit):
        self.clock, self.habit = clock, habit
        self.input_tokens = self.output_tokens = 0

    @property
    def bill(self):
        read, written = (Decimal(str(price)) for price in PRICES.values())
        return (self.input_tokens * read + self.output_tokens * written) / 1_000_000

    async def send(self, request):
        body = orjson.loads(request.content or b"{}")
        if not body:
            return json_response({"data": []})
        prompt = "".join(message["content"] for message in body["messages"])
        habit = self.habit
        if prompt == LIVENESS_PROMPT and habit != HUNG:
            habit = Habit(seen=2)
        habit = habit() if callable(habit) else habit
        if habit.queued == math.inf:
            await asyncio.Event().wait()
        await self.clock.sleep(habit.queued)
        limit = body.get("max_tokens") or body.get("max_completion_tokens") or 100_000
        total = min(limit, habit.unseen + habit.seen)
        usage = {"prompt_tokens": len(prompt) // 4 + 4, "completion_tokens": total}
        self.input_tokens += usage["prompt_tokens"]
        ending = {"usage": usage} if habit.reports_usage else {}
        if body.get("stream") and not habit.lost:
            events = _events(self._stream(habit, total, ending))
            return StreamedResponse(200, {"content-type": "text/event-stream"}, events)
        self.output_tokens += total
        await self.clock.sleep(habit.lost_at if habit.lost else total / habit.rate)
        if habit.lost == "reset":
            raise ConnectionLostError("The connection closed with no reply.")
        if habit.lost:
            return HttpResponse(habit.lost, {}, b"<html><title>Gateway Time-out</title></html>")
        text = habit.text(0, max(1, total - habit.unseen))
        choice = {"message": {"content": text}, "finish_reason": "stop"}
        return json_response({"choices": [choice], **ending})

    async def _stream(self, habit, total, ending):
        unseen = min(habit.unseen, total - 1)
        await self._generate(unseen, habit.rate)
        for number, done in enumerate(range(unseen, total, _PIECE_TOKENS)):
            tokens = min(_PIECE_TOKENS, total - done)
            await self._generate(tokens, habit.rate)
            if number == habit.cut_after:
                raise ConnectionLostError("The connection closed before the reply ended.")
            yield {"choices": [{"delta": {"content": habit.text(done - unseen, tokens)}}]}
        yield {"choices": [{"delta": {}, "finish_reason": "stop"}], **ending}

    async def _generate(self, tokens, rate):
        began = self.clock.monotonic()
        try:
            await self.clock.sleep(tokens / rate)
        finally:
            self.output_tokens += round((self.clock.monotonic() - began) * rate)


async def _events(events):
    async for event in events:
        yield b"data: %s\n\n" % orjson.dumps(event)
    yield b"data: [DONE]\n\n"


class BilledWorld(VirtualWorld):
    """A model for each habit, under a cap of `usd` a month. Every other setting is the default."""

    def __init__(self, *habits, usd):
        budgets = {"cap": {"period": "month", "usd": usd}}
        super().__init__(*[None] * len(habits), budgets=budgets)
        self.cap = Decimal(str(usd))
        for provider, habit in zip(self.providers.values(), habits, strict=True):
            provider.billing = BillingProvider(self.clock, habit)
            provider.send = provider.billing.send

    @property
    def bill(self):
        return sum(provider.billing.bill for provider in self.providers.values())
