"""What is saved on the Chains page changes the calls of every other user of the database."""

import asyncio
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect

from atlas_core import Atlas
from atlas_core.engine import Engine
from atlas_core.errors import AtlasError
from atlas_core.providers.scripted import Fail, Hang, Say, ScriptedProvider
from atlas_core.resilience.backoff import worst_case
from atlas_core.testing import Fake
from atlas_core.ui import format
from tests.support.app import eventually
from tests.support.provider import chain_settings
from tests.support.widgets import labelled, press, said

CALLER = """
import sys
from atlas_core import Atlas, errors

with Atlas() as atlas:
    for line in sys.stdin:
        try:
            print(atlas.engine.revision if line == "revision\\n" else atlas.text("default", "Hi"))
        except errors.ServerError as error:
            print(len(error.attempts))
"""


@contextmanager
def second_process():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", CALLER], text=True, **pipes) as process:

        def ask(line):
            print(line, file=process.stdin, flush=True)
            return int(process.stdout.readline())

        yield ask


def test_an_edit_in_the_browser_reaches_a_running_process(page, serve_atlas, serve_provider):
    a = serve_provider(Fail("server"))
    retry = {"max_attempts": 3, "base_delay": 0, "jitter": 0}
    server = serve_atlas(chain_settings(a, retry=retry))
    with second_process() as ask:
        assert (ask("call"), a.count) == (3, 3)
        page.goto(f"{server.url}/chains")
        page.get_by_text("All settings").click()
        attempts = page.get_by_role("spinbutton", name="Max attempts")
        attempts.fill("1")
        attempts.press("Enter")
        expect(page.locator(".atlas-changes td")).to_have_text(
            ["chains.default.retry.max_attempts", "3 by default", "1"]
        )
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Saved as revision 2")).to_be_visible()
        eventually(lambda: ask("revision") == 2)
        assert (ask("call"), a.count) == (1, 4)
    with second_process() as ask:
        assert (ask("call"), a.count) == (1, 5)


def trace(calls=1, streamed=False):
    """Makes calls, and tells what happened: "a:server" for an attempt, "wait", "a:skip"."""

    def observe(atlas):
        seen = []
        atlas.listen(seen.append)
        for _ in range(calls):
            with suppress(AtlasError):
                if streamed:
                    with atlas.stream("default", "Hi") as stream:
                        list(stream)
                else:
                    atlas.text("default", "Hi")
        return seen

    return observe


def attempts(events):
    return " ".join(f"{e.model[0]}:{e.kind}" for e in events if e.type == "attempt")


def sorted_attempts(events):
    return attempts(sorted(events, key=lambda event: event.model or ""))


def waits(events):
    return [event.duration for event in events if event.type == "wait"]


DOWN = Fail("server")
CUT, SLOW = Say("A", then="cut"), Say("A", delay=0.5)
HEDGED = {"hedging": {"after": 0.05}}
ONCE = {"retry": {"max_attempts": 1}}
RATE = ONCE | {"breaker": {"min_calls": 3, "failure_rate": 0.6}}
OPEN = ONCE | {"breaker": {"failure_threshold": 1}}


def case(label, value, a, b, expected, *, tables=None, read=attempts, **options):
    return pytest.param(label, value, a, b, tables, trace(**options), read, expected, id=label)


# Without its edit, each case ends otherwise.
EDITS = [
    case("Max attempts", 1, [DOWN], [DOWN], "a:server b:server"),
    case("Attempts before fallback", 2, [DOWN], ["B"], "a:server a:server b:ok"),
    case("Base delay (s)", 0.02, [DOWN], [DOWN], [0.02], read=waits),
    case("Max delay (s)", 0.005, [DOWN], [DOWN], [0.005], read=waits),
    case("Jitter (s)", 0.1, [DOWN], [DOWN], True, read=lambda events: waits(events)[0] > 0.01),
    case("First token (s)", 0.05, [Hang()], [], "a:timeout", tables=ONCE, streamed=True),
    case("Idle (s)", 0.05, [Say("A", then="hang")], ["A B"], "a:timeout b:ok", streamed=True),
    case("Response (s)", 0.05, [Hang()], [], "a:timeout", tables=ONCE),
    case("Deadline (s)", 1.0, [Hang()], [], "a:timeout"),
    case(
        "Fall back on content filter",
        True,
        [Fail("content_filter")],
        ["B"],
        "a:content_filter b:ok",
    ),
    case("Resume streams", False, [CUT], ["A B"], "a:stream_interrupted", streamed=True),
    case("Hedge after (s)", 0.05, [Hang()], ["B"], "a:superseded b:ok", read=sorted_attempts),
    case("Probe and hedge", False, [SLOW], ["B"], "a:ok", tables=HEDGED),
    case("Max share hedged (%)", 0.0, [SLOW], ["B"], "a:ok", tables=HEDGED),
    case("Failure threshold", 1, [DOWN], ["B"], "a:server b:ok b:ok", calls=2),
    case("Min calls", 2, [DOWN], [], "a:server a:server", tables=RATE, calls=3),
    case(
        "Failure rate (%)", 30.0, ["A", "A", DOWN], [], "a:ok a:ok a:server", tables=RATE, calls=4
    ),
    case("Window (s)", 1e-9, [DOWN], [], " ".join(["a:server"] * 4), tables=RATE, calls=4),
    case("Reset timeout (s)", 0, [DOWN, "A"], ["B"], "a:server b:ok a:ok", tables=OPEN, calls=2),
    case("Last resort probe (s)", 1e-9, [DOWN, "A"], [], "a:server a:ok", tables=OPEN, calls=2),
]


def test_no_editable_field_lacks_a_case(open_page):
    app = open_page("chains")
    labels = {widget.label for widget in (*app.number_input, *app.toggle)}
    assert labels == {edit.id for edit in EDITS} | {"Connect (s)", "Retry budget (%)", "Streamed"}


def save_edit(app, label, value):
    labelled((*app.number_input, *app.toggle), label).set_value(value).run()
    press(app, "Save")


@pytest.mark.parametrize(("label", "value", "a", "b", "tables", "run", "read", "expected"), EDITS)
def test_every_field_has_an_effect(
    open_page, serve_provider, label, value, a, b, tables, run, read, expected
):
    servers = [serve_provider(*steps) for steps in (a, b) if steps]
    tables = {"retry": {"max_attempts": 2, "base_delay": 0.01, "jitter": 0}} | (tables or {})
    save_edit(open_page("chains", chain_settings(*servers, **tables)), label, value)
    with Atlas() as atlas:
        assert read(run(atlas)) == expected


def test_the_connect_timeout_reaches_the_transport(open_page, serve_provider):
    allowed = []

    class Watched(ScriptedProvider):
        async def send(self, request):
            allowed.append(request.connect_timeout)
            return await super().send(request)

    save_edit(open_page("chains", chain_settings(serve_provider("A"))), "Connect (s)", 2.5)
    with Atlas(engine=Engine(transport_for=lambda _: Watched("A"))) as atlas:
        atlas.text("default", "Hi")
    assert allowed == [2.5]


@pytest.mark.parametrize("tab", ["Chains", "Defaults"])
def test_the_retry_budget_bounds_a_crowds_retries(open_page, serve_provider, tab):
    async def requests_of_a_crowd():
        with Fake(DOWN) as fake:
            async with fake.async_atlas(open_page.engine.settings) as atlas:
                calls = (atlas.text("default", "Hi") for _ in range(50))
                await asyncio.gather(*calls, return_exceptions=True)
            return len(fake.requests)

    never_open = {"failure_threshold": 10**6, "min_calls": 10**6}
    app = open_page("chains", chain_settings(serve_provider("A"), breaker=never_open), tab=tab)
    bounded = asyncio.run(requests_of_a_crowd())
    save_edit(app, "Retry budget (%)", 10_000.0)
    assert asyncio.run(requests_of_a_crowd()) == 50 * open_page.engine.settings.retry.max_attempts
    assert bounded < 150


@pytest.mark.parametrize("enabled", [True, False])
@pytest.mark.parametrize("models", [2, 3])
def test_what_the_page_says_of_a_hang_is_what_happens(open_page, serve_provider, models, enabled):
    servers = [serve_provider("A") for _ in range(models)]
    settings = chain_settings(*servers, hedging={"enabled": enabled})
    app = open_page("chains", settings)
    with Fake(Hang()) as fake, pytest.raises(AtlasError):
        fake.atlas(settings).text("default", "Hi")

    worst = worst_case(settings.retry, settings.timeouts, models)
    assert f"fails within {format.duration(worst.hanging)}." in said(app.caption)
    (call,) = (event for event in fake.events if event.type == "call")
    assert call.duration <= worst.hanging + 5 and call.attempts <= worst.attempts
