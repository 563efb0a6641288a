"""Budgets as a program meets them: through `Atlas`, against providers on loopback."""

import json
import subprocess
import sys
import threading
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from atlas_core import Atlas, Settings, errors
from atlas_core.budgets import reports
from atlas_core.budgets.warnings import budget_warnings
from atlas_core.budgets.wording import in_zone
from atlas_core.demo.sandbox import SPEND_PROMPT
from atlas_core.engine import Engine
from atlas_core.events import BudgetEvent, Skip
from atlas_core.messages import Usage
from atlas_core.providers.scripted import Call, Fail, Hang, Say
from atlas_core.testing.clock import SkippingClock
from tests.support.app import eventually, save_settings
from tests.support.budgets import PRICES, allowance_of, clock_at, costing, daily, move
from tests.support.provider import chain_settings

pytestmark = pytest.mark.usefixtures("location")

SCRIPTED = {"assistant": {"chain": "sandbox/primary", "tools": ["calculator"]}}
CALLER = """
import asyncio, json, sys
from atlas_core import AsyncAtlas, Settings

async def main():
    async with AsyncAtlas(Settings.from_dict(json.loads(sys.argv[1]))) as atlas:
        print("ready", flush=True)
        count = int(input())
        calls = [atlas.text("default", "Hi", max_output_tokens=300) for _ in range(count)]
        for outcome in await asyncio.gather(*calls, return_exceptions=True):
            print(type(outcome).__name__)

asyncio.run(main())
"""


@pytest.fixture
def start_callers():
    """Processes that each make `calls` calls, all at the same moment."""
    started = []

    def start(settings, *, processes, calls):
        command = [sys.executable, "-c", CALLER, json.dumps(settings.to_dict())]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started.extend(subprocess.Popen(command, **pipes) for _ in range(processes))
        for process in started:
            assert process.stdout.readline() == "ready\n"
        for process in started:
            print(calls, file=process.stdin, flush=True)
        return started

    yield start
    for process in started:
        with process:
            process.kill()


def ask(atlas, target="default", **options):
    return atlas.text(target, "Hi", max_output_tokens=300, **options)


def budget_events(events):
    return [(e.kind, e.budget, e.holder) for e in events if isinstance(e, BudgetEvent)]


def test_ten_calls_at_once_from_two_processes_keep_to_the_cap(serve_provider, start_callers):
    release = threading.Event()
    a = serve_provider(costing(300, delay=release))
    settings = chain_settings(a, model=PRICES, budgets={"cap": daily(usd=1.0)})
    callers = start_callers(settings, processes=2, calls=5)
    a.wait_for(requests=3)
    release.set()
    outcomes = [line for caller in callers for line in caller.stdout.read().split()]
    assert sorted(outcomes) == ["BudgetExceededError"] * 7 + ["Reply"] * 3
    assert a.count == 3
    with Atlas(settings) as atlas:
        assert allowance_of(atlas.engine, "cap").usd == Decimal("0.90")


@pytest.mark.parametrize(
    ("seconds", "limit", "charged"), [(0, 64, 64), (100, 300, 300), (100, 50_000, 20_000)]
)
def test_an_unseen_answer_that_is_given_up_is_charged_for_the_time_it_took(
    serve_provider, seconds, limit, charged
):
    clock = clock_at()
    a = serve_provider(lambda _: clock.advance(seconds) or Say("Hello", then="cut"))
    tables = {"budgets": {"cap": daily(usd=100.0)}, "retry": {"max_attempts": 1}}
    tables["hedging"] = {"enabled": False}  # A probe would race the cut, and be charged too.
    with Atlas(engine=Engine(chain_settings(a, model=PRICES, **tables), clock=clock)) as atlas:
        with pytest.raises(errors.ProviderError) as caught:
            atlas.text("default", "Hi", max_output_tokens=limit)
        [attempt] = caught.value.attempts
        assert charged <= attempt.usage.output_tokens <= min(limit, 2 * charged)
        assert allowance_of(atlas.engine, "cap").usd == attempt.cost > 0


def test_a_killed_processs_reservation_is_charged_when_it_expires(serve_provider, start_callers):
    a = serve_provider(Hang(), costing(300))
    settings = chain_settings(a, model=PRICES, budgets={"cap": daily(usd=0.5)})
    (caller,) = start_callers(settings, processes=1, calls=1)
    a.wait_for(requests=1)
    caller.kill()
    clock = SkippingClock()
    with Atlas(engine=Engine(settings, clock=clock)) as atlas:
        assert allowance_of(atlas.engine, "cap").meter.held_nanos == 300_000_000
        eventually(lambda: clock.advance(0.5) or allowance_of(atlas.engine, "cap").usd)
        assert allowance_of(atlas.engine, "cap").usd == Decimal("0.30")
        lost = reports.abandoned(atlas.engine.db, allowance_of(atlas.engine, "cap"))
        assert (lost.calls, lost.usd) == (1, Decimal("0.30"))
        with pytest.raises(errors.BudgetExceededError, match=r"\$0.20 of \$0.50 left"):
            ask(atlas)
    assert a.count == 1


@pytest.mark.parametrize("own", [{}, {"mine": daily(per="user", usd=9.0)}])
@pytest.mark.parametrize("days_before", [None, 1, 0])
def test_a_program_with_its_own_settings_spends_the_saved_budgets_once(
    serve_provider, own, days_before
):
    a, clock = serve_provider(costing(300)), clock_at()
    save_settings(chain_settings(a, model=PRICES, budgets={"cap": daily(per="user", usd=1.0)}))
    with Atlas(engine=Engine(clock=clock)) as saved:
        if days_before is not None:
            ask(saved, user="ana")
            clock.advance(days_before * 86400)
        settings = chain_settings(a, model=PRICES, budgets=own)
        with Atlas(engine=Engine(settings, clock=clock)) as program:
            for _ in range(4):
                ask(program, user="ana")
        with pytest.raises(errors.BudgetExceededError):
            ask(saved, user="ana")
        spent = allowance_of(saved.engine, "cap", "ana").usd
    assert spent == Decimal("1.50" if days_before == 0 else "1.20")


def test_an_unpriced_model_is_skipped_under_a_dollar_cap_until_it_is_priced(serve_provider):
    a, b = serve_provider("From A"), serve_provider("From B")
    free = {"input_price": 0.0, "output_price": 0.0}
    settings = chain_settings(a, b, budgets={"cap": daily(usd=1.0)})
    settings = settings.edited({("providers", "b", "models", "model"): free})
    (warning,) = budget_warnings(settings)
    assert warning.startswith("a/model is unpriced")
    events = []
    with Atlas(settings, listeners=[events.append]) as atlas:
        assert ask(atlas).text == "From B"
        with pytest.raises(errors.UnpricedModelError, match="a/model has no known price"):
            ask(atlas, "a/model")
    assert a.count == 0
    assert {(e.model, e.kind) for e in events if isinstance(e, Skip)} == {("a/model", "unpriced")}

    settings = settings.edited({("providers", "a", "models", "model"): free})
    assert budget_warnings(settings) == []
    with Atlas(settings) as atlas:
        assert ask(atlas).text == "From A"


def test_a_stopped_stream_is_charged_by_estimate_and_the_rest_released(serve_provider):
    never = threading.Event()
    a = serve_provider(Say(["word "] * 50 + [never] + ["word "] * 150, usage=Usage(10, 200)))
    with Atlas(chain_settings(a, model=PRICES, budgets={"cap": daily(usd=1.0)})) as atlas:
        with atlas.stream("default", "Hi", max_output_tokens=200) as stream:
            text = ""
            while text.count("word") < 50:
                text += next(stream)
        a.wait_for(disconnects=1)
        eventually(lambda: allowance_of(atlas.engine, "cap").usd)
        after = allowance_of(atlas.engine, "cap")
    assert Decimal("0.05") <= after.usd < Decimal("0.10")
    assert after.meter.held_nanos == 0
    assert after.estimated == (after.usd, after.tokens)


def test_a_call_that_ends_after_midnight_is_not_charged_to_the_new_day_too(serve_provider):
    clock = SkippingClock(frozen=True)
    move(clock, "2027-03-09T23:59:59Z")

    def answer_after_midnight(_):
        move(clock, "2027-03-10T00:00:01Z")
        return costing(300)

    a = serve_provider(answer_after_midnight, costing(100))
    settings = chain_settings(a, model=PRICES, budgets={"cap": {"period": "day", "usd": 2.0}})
    for _ in range(2):
        with Atlas(engine=Engine(settings, clock=clock)) as atlas:
            ask(atlas)
            spent = allowance_of(atlas.engine, "cap").usd
    assert spent == Decimal("0.1")


@pytest.mark.parametrize(
    ("zone", "morning", "midnight", "shown"),
    [
        ("Asia/Tokyo", "2027-03-09T15:00Z", "2027-03-10T15:00Z", "2027-03-11 at 00:00"),
        ("America/New_York", "2027-03-14T05:00Z", "2027-03-15T04:00Z", "2027-03-15 at 00:00"),
        ("America/New_York", "2027-11-07T04:00Z", "2027-11-08T05:00Z", "2027-11-08 at 00:00"),
    ],
)
def test_a_daily_budget_resets_at_its_zones_midnight(
    serve_provider, zone, morning, midnight, shown
):
    a, clock = serve_provider(costing(300)), clock_at(morning)
    clock.advance(1)
    settings = chain_settings(a, model=PRICES, budgets={"cap": daily(usd=0.5, timezone=zone)})
    with Atlas(engine=Engine(settings, clock=clock)) as atlas:
        ask(atlas)
        clock.advance(datetime.fromisoformat(midnight).timestamp() - 120 - clock.now())
        with pytest.raises(errors.BudgetExceededError) as refused:
            ask(atlas)
        assert a.count == 1
        move(clock, midnight)
        clock.advance(1)
        ask(atlas)
    error = refused.value
    assert error.resets_at == datetime.fromisoformat(midnight)
    assert error.resets_at.tzinfo == ZoneInfo(zone)
    assert f"It resets on {shown} ({zone})." in error.user_message
    for_viewer = in_zone(error.user_message, error.resets_at, ZoneInfo("UTC"))
    assert f"It resets on {midnight[:10]} at {midnight[11:16]} (UTC). Try" in for_viewer


def test_cached_input_is_charged_at_the_cached_price(serve_provider):
    a = serve_provider(Say("Hello", usage=Usage(1000, 5, cached_tokens=800)))
    prices = {"input_price": 10.0, "cached_input_price": 1.0, "output_price": 0.0}
    with Atlas(chain_settings(a, model=prices, budgets={"cap": daily(usd=1.0)})) as atlas:
        assert ask(atlas).cost == allowance_of(atlas.engine, "cap").usd == Decimal("0.0028")


def test_http_errors_and_refused_connections_cost_nothing(serve_provider):
    a, b, c = serve_provider(Fail("server")), serve_provider(""), serve_provider(costing(100))
    b.stop()
    with Atlas(chain_settings(a, b, c, model=PRICES, budgets={"cap": daily(usd=0.3)})) as atlas:
        assert ask(atlas).model == "c/model"
        after = allowance_of(atlas.engine, "cap")
    assert (after.usd, after.tokens, after.meter.held_tokens) == (Decimal("0.1"), 110, 0)


def test_the_provider_gets_the_output_limit_that_the_budget_can_pay_for(serve_provider):
    a = serve_provider(costing(16_000), costing(1))
    with Atlas(chain_settings(a, model=PRICES, budgets={"cap": daily(usd=20.0)})) as atlas:
        atlas.text("default", "Hi")
        atlas.text("default", "Hi")
    assert [request.max_output_tokens for request in a.requests] == [16_384, 4000]


def test_when_spent_goes_on_with_another_chain_until_a_hard_cap(serve_provider):
    a, b = serve_provider(costing(300, "Dear")), serve_provider(costing(300, "Cheap"))
    settings = chain_settings(
        a,
        b,
        model=PRICES,
        chains={"default": {"models": ["a/model"]}, "cheap": {"models": ["b/model"]}},
        budgets={"hard": daily(usd=0.8), "soft": daily(usd=0.35, per="user", when_spent="cheap")},
    )
    events = []
    with Atlas(settings, listeners=[events.append]) as atlas:
        assert [ask(atlas, user="ana").text for _ in range(2)] == ["Dear", "Cheap"]
        with pytest.raises(errors.BudgetExceededError) as refused:
            ask(atlas, user="ana")
    assert (refused.value.budget, a.count, b.count) == ("hard", 1, 1)
    assert budget_events(events) == [
        ("warning", "hard", ""),
        ("warning", "soft", "ana"),
        ("switched", "soft", "ana"),
        ("switched", "soft", "ana"),
        ("spent", "hard", ""),
    ]


def test_only_gives_one_user_a_budget_and_leaves_the_others_alone(serve_provider):
    a = serve_provider(costing(300))
    budgets = {"intern": daily(usd=0.3, per="user", only=["ana"])}
    with Atlas(chain_settings(a, model=PRICES, budgets=budgets)) as atlas:
        for user in ("ana", "bo", "bo", None, None):
            ask(atlas, user=user)
        with pytest.raises(errors.BudgetExceededError, match="Budget intern for user ana is spent"):
            ask(atlas, user="ana")


@pytest.mark.parametrize("per", ["run", "agent"])
def test_a_budget_stops_an_agent_in_mid_run(serve_provider, per):
    def step(received):
        sum_ = {"expression": f"1 + {len(received.tool_results)}"}
        return costing(300, "", calls=[Call("calculator", sum_)])

    a = serve_provider(step)
    agents = {"helper": {"chain": "default", "tools": ["calculator"], "max_output_tokens": 300}}
    budget = {"per": "run", "usd": 0.7} if per == "run" else daily(per="agent", usd=0.7)
    with Atlas(chain_settings(a, model=PRICES, agents=agents, budgets={"cap": budget})) as atlas:
        for _ in range(2):
            with pytest.raises(errors.BudgetExceededError) as refused:
                atlas.agent("helper").run("Count")
        assert a.count == (4 if per == "run" else 2)
        assert (refused.value.resets_at is None) == (per == "run")
        assert ask(atlas).tool_calls


@pytest.mark.parametrize("per", ["user", "all"])
def test_a_new_or_reshaped_budget_counts_what_its_period_has_already_cost(serve_provider, per):
    a, clock = serve_provider(costing(300)), clock_at("2027-03-09T12:00Z")
    settings = chain_settings(a, model=PRICES)
    with Atlas(engine=Engine(settings, clock=clock)) as atlas:
        ask(atlas, user="ana")
        clock.advance(86400)
        ask(atlas, user="ana")
    holder = "ana" if per == "user" else ""
    for period, before in (("day", "0.3"), ("month", "0.9")):
        capped = settings.edited({("budgets", "cap"): {"per": per, "period": period, "usd": 2.0}})
        with Atlas(engine=Engine(capped, clock=clock)) as atlas:
            assert allowance_of(atlas.engine, "cap", holder).usd == Decimal(before)
            ask(atlas, user="ana")
            assert allowance_of(atlas.engine, "cap", holder).usd == Decimal(before) + Decimal("0.3")


def test_the_sandbox_obeys_a_budget_without_using_up_the_real_allowance(serve_provider):
    a = serve_provider(costing(300))
    settings = chain_settings(a, model=PRICES, agents=SCRIPTED, budgets={"cap": daily(tokens=5000)})
    with Atlas(settings) as atlas:
        with pytest.raises(errors.BudgetExceededError, match="Budget cap is spent"):
            atlas.agent("assistant").run(SPEND_PROMPT)
        assert atlas.text("default", SPEND_PROMPT).text == "Hello"
        assert allowance_of(atlas.engine, "cap").tokens == 310


def test_the_sandbox_acts_out_a_spent_budget_with_no_settings_for_it():
    settings = Settings.from_dict({"agents": SCRIPTED})
    events = []
    with Atlas(engine=Engine(settings, clock=clock_at(), listeners=[events.append])) as atlas:
        with pytest.raises(errors.BudgetExceededError, match="It resets on 2027-03-10 at 13:00"):
            atlas.agent("assistant").run(SPEND_PROMPT, user="ana")
        assert atlas.agent("assistant").run("Hello", user="ana").text
    assert [kind for kind, *_ in budget_events(events)] == ["warning", "spent"]
