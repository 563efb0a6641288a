"""The providers' process. It writes down every request, and what it meant to answer."""

import re
import signal
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

import orjson

from atlas_core.errors import ATTEMPT_ERRORS
from atlas_core.messages import Usage
from atlas_core.providers.liveness import LIVENESS_PROMPT
from atlas_core.providers.scripted import Call, Fail, Raw, Say, routes
from benchmarks.soak.plan import HANGING, KEYS, OUTPUT_LIMIT, PLANTED, POOLED, SHARED
from benchmarks.soak.vitals import report_when_asked
from tests.support.provider import ProviderServer

_FAULT_SHARE = 0.35
#: Of the broken streams that a fickle provider is asked to go on with.
_DIVERGING_SHARE = 0.3
#: Seconds after which a proxy ends one request that hangs, with a 504 or by closing it.
_HANG_SECONDS = 12.0
#: The hanging provider answers nothing for the first of these many seconds out of the second.
OUTAGE_SECONDS, _OUTAGE_EVERY = 30.0, 90.0
#: A pool's member takes at least this long, so that calls overlap and queue.
POOLED_SECONDS = 0.1
#: Tool results after which a model stops calling tools.
_TOOL_STEPS = 3
_WORDS = (
    "parcel",
    "naïve",
    "日本語",
    "🚚",
    "data:",
    "[DONE]",
    '"}',
    "line\n\nbreak",
    "\u2028",
    "\\",
)
_EVENTS = {"content-type": "text/event-stream"}
_REFUSALS = [k for k in ATTEMPT_ERRORS if k not in ("stream_interrupted", "malformed_response")]
_ODD_REPLIES = {
    "proxy page": Raw(502, "<html><title>Bad Gateway</title></html>"),
    "sign-in page": Raw(200, "<html><title>Sign in</title></html>"),
    "empty body": Raw(200),
    "no answer": Raw(200, {}),
    "redirect": Raw(307, headers={"location": "/elsewhere"}),
    "bad gzip": Raw(200, "not gzip", headers={"content-encoding": "gzip"}),
}
_FOR_THE_NEIGHBOUR = (
    Fail("server"),
    Fail("invalid_request", message=f"Unable to download {PLANTED}"),
    Raw(
        429,
        {"error": {"message": "Rate limit reached (TPM): Limit 6000, Used 0, Requested 9000."}},
        headers={"retry-after": "60"},
    ),
)
#: Each fault's weight. One that hangs holds a client up, so it is rarer.
FAULTS = {
    **dict.fromkeys((*_REFUSALS, *_ODD_REPLIES, "error in a 200", "empty answer"), 1),
    **dict.fromkeys(("cut", "end", "garbage", "error midway", "cut at any byte"), 3),
    **dict.fromkeys(("silence", "hang", "late 504"), 0.25),
}


class Providers(ProviderServer):
    """One server for all providers, told apart by the path."""

    def __init__(self, seed, journal):
        self.open = 0
        self._first_hang = None
        self._seed = seed
        self._journal = journal
        self._asked = Counter()
        super().__init__()

    async def _handle(self, incoming):
        self.open += 1
        try:
            return await super()._handle(incoming)
        finally:
            self.open -= 1

    def next_step(self, received):
        provider = received.url.path.split("/")[1]
        hang = self._hang_left() if provider == HANGING else 0
        if received.prompt == LIVENESS_PROMPT:
            self._journal.write(orjson.dumps({"probe": provider}) + b"\n")
            return _timed_out(hang) if hang else Say("alive")
        number = int(re.search(r"Request (\d+)", received.text)[1])
        self._asked[number, provider] += 1
        label = f"{number}/{provider}/{self._asked[number, provider]}"
        dice = Random(f"{self._seed} {label}")
        meant, is_fickle = _answer(dice, label, number, received), provider.startswith("fickle")
        prefix = next((m.text for m in received.messages if m.role == "assistant" and m.text), "")
        diverges = bool(prefix) and is_fickle and dice.random() < _DIVERGING_SHARE
        if prefix and not diverges:
            meant = replace(meant, text=[prefix, *meant.pieces])
        if provider in POOLED:
            meant = replace(meant, delay=POOLED_SECONDS)
        if meant.usage:
            meant = replace(meant, usage=Usage(*_billed(meant, received)))
        step, sent, fault = meant, meant, None
        if hang:
            step, sent, fault = _timed_out(hang), None, "outage"
        elif provider == SHARED and PLANTED in received.text:
            step, sent, fault = dice.choice(_FOR_THE_NEIGHBOUR), None, "neighbour"
        elif is_fickle and dice.random() < _FAULT_SHARE:
            [fault] = dice.choices(list(FAULTS), FAULTS.values())
            # A summary in place of the tools' results would make this model ask for them again.
            if fault == "context_overflow" and received.tool_results:
                fault = "server"
            # After a tool's result, an empty answer is a whole one.
            if fault == "empty answer" and received.tool_results:
                fault = "no answer"
            step, sent = _failure(fault, dice, meant, received)
        body = orjson.dumps(received.json).decode()
        entry = {
            "number": number,
            "provider": provider,
            "time": time.monotonic(),
            "fault": fault,
            "text": meant.whole_text,
            "calls": [call.arguments for call in meant.calls],
            "truncated": meant.truncated,
            "resumes": bool(prefix),
            "reasons": bool(meant.thinking),
            "diverges": diverges,
            "tokens": _billed(sent, received) if sent else [0, 0],
            "leak": received.key != KEYS[provider] or any(key in body for key in KEYS.values()),
        }
        self._journal.write(orjson.dumps(entry) + b"\n")
        return step

    def _hang_left(self):
        """Seconds until the hanging provider answers again. Its first request begins a hang."""
        now = time.monotonic()
        self._first_hang = self._first_hang or now
        return max(0, OUTAGE_SECONDS - (now - self._first_hang) % _OUTAGE_EVERY)


def _timed_out(seconds):
    return Raw(504, "<html><title>Gateway Time-out</title></html>", delay=seconds)


def _billed(say, received):
    """All that the model generated. It reasons unseen during its delay, at 200 tokens a second."""
    usage = replace(say, usage="counted").usage_for(received)
    return [usage.input_tokens, min(usage.output_tokens + int(200 * say.delay), OUTPUT_LIMIT)]


def _answer(dice, label, number, received):
    """No two answers are alike, and none is the beginning of another."""
    options = {
        "usage": None if dice.random() < 0.05 else "counted",
        "pace": 0.002 if dice.random() < 0.2 else 0,
        "delay": dice.uniform(0, 0.05) if dice.random() < 0.2 else 0,
    }
    if dice.random() < 0.2:
        options |= {"thinking": "Let me see.", "signature": f"signed {label}"}
    done = len(received.tool_results)
    if received.tools and done < _TOOL_STEPS:
        steps = range(done, done + dice.randint(1, 2))
        calls = [Call("ship", {"request": number, "step": n, "label": label}) for n in steps]
        return Say(calls=calls, **options)
    words = [f" {word}" for word in dice.choices(_WORDS, k=dice.randint(2, 12))]
    return Say([f"<{label}", *words, ">"], truncated=dice.random() < 0.03, **options)


def _failure(fault, dice, meant, received):
    """The step, and the part of the answer that is billed."""
    echo = f"It went wrong for {received.key}, who asked: {received.prompt}"
    if fault in _REFUSALS:
        wait = dice.choice((None, 0.01, 0.03)) if fault in ("rate_limit", "overloaded") else None
        return Fail(fault, message=dice.choice((None, echo)), retry_after=wait), None
    if fault in _ODD_REPLIES:
        return _ODD_REPLIES[fault], None
    if fault == "error in a 200":
        body = {"error": {"message": echo, "code": 500}}
        return Raw(200, body, headers={"x-request-id": received.key}), None
    if fault == "silence":
        return _timed_out(_HANG_SECONDS), Say()
    if fault == "late 504":
        return _timed_out(1.0), replace(meant, delay=1.0)
    if fault == "empty answer":
        return Say(), Say()
    if fault == "cut at any byte":
        return _cut_anywhere(dice, meant, received), meant
    then = fault
    if fault == "error midway":
        then = Fail(dice.choice(("overloaded", "server", "content_filter")), message=echo)
    pieces = meant.pieces[: dice.randrange(len(meant.pieces) or 1)]
    if fault == "hang":
        pieces, then = [*pieces, _HANG_SECONDS], "cut"
    begun = replace(meant, text=pieces, calls=meant.calls[:1], truncated=False, then=then)
    return begun, None if isinstance(then, Fail) and not received.stream else begun


def _cut_anywhere(dice, meant, received):
    api = routes.api_of(received)
    if received.stream:
        body = b"".join(f for f in api.stream(meant, received) if isinstance(f, bytes))
    else:
        body = orjson.dumps(api.answer(meant, received))
    headers = _EVENTS if received.stream else {}
    return Raw(200, body[: dice.randrange(len(body))], headers=headers, cut=dice.random() < 0.5)


def main(seed, journal):
    with Path(journal).open("ab", buffering=0) as file:
        server = Providers(seed, file)
        report_when_asked(lambda: {"open": server.open, "faults": list(map(repr, server.faults))})
        print(f"http://127.0.0.1:{server.port}", flush=True)
        while True:
            signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
