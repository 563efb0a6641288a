import asyncio
import random
from contextlib import contextmanager
from decimal import Decimal

import pytest
from sqlalchemy import func, select

from atlas_core.budgets import leases
from atlas_core.budgets import ledger as ledger_module
from atlas_core.budgets.caps import Cap, caps_for
from atlas_core.budgets.ledger import Ledger
from atlas_core.budgets.usage import allowance, low_allowances
from atlas_core.errors import BudgetExceededError, StorageError, UnpricedModelError
from atlas_core.events import Scope
from atlas_core.messages import Usage
from atlas_core.providers.prices import ModelFacts, Tariff
from atlas_core.settings import BudgetSettings
from atlas_core.store.database import Database
from atlas_core.store.tables.budgets import HOLDS, METERS
from tests.support.budgets import clock_at

CENT = Decimal("0.01")


def priced(per_million):
    return ModelFacts(
        tariffs=(Tariff({"input_mtok": ((0, Decimal(0)),), "output_mtok": ((0, per_million),)}),)
    )


A_CENT_A_TOKEN = priced(Decimal(10_000))


class Process:
    """A ledger with connections of its own, as each process has."""

    def __init__(self, location, clock, events):
        self.db = Database(location)
        self.clock = clock
        self.events = events
        self.ledger = Ledger(self.db, clock)
        self.budgets = {}
        self.budget(usd=1.0)

    def budget(self, name="cap", **table):
        period = {} if table.get("per") == "run" else {"period": "day"}
        self.budgets[name] = BudgetSettings(**period | table)

    async def reserve(self, tokens, *, facts=A_CENT_A_TOKEN, most=16_384, wait=60, **scope):
        waived = scope.pop("waived", ())
        return await self.ledger.reserve(
            caps_for(self.budgets, Scope(**scope), waived=waived),
            scope=Scope(**scope),
            model="a/model",
            facts=facts,
            input_tokens=0,
            output_limit=tokens,
            most_output=most,
            deadline=self.clock.monotonic() + wait,
            emit=self.events.append,
        )

    async def settle(self, reservation, tokens):
        await self.ledger.settle(reservation, Usage(0, tokens), tokens * CENT)

    async def spend(self, tokens, **scope):
        await self.settle(await self.reserve(tokens, **scope), tokens)

    def allowance(self, holder="", name="cap"):
        return allowance(self.db, Cap(name, self.budgets[name], holder), self.clock.now())

    def rows(self, table):
        with self.db.read() as connection:
            return connection.scalar(select(func.count()).select_from(table))


@pytest.fixture
def start(location):
    clock, events, started = clock_at(), [], []

    def start():
        started.append(Process(location, clock, events))
        return started[-1]

    yield start
    for process in started:
        process.ledger.close()
        process.db.close()


@pytest.fixture
def one(start):
    return start()


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def waiting(process, tokens, **options):
    """A claim that the ledger has seen: a later one has come back."""
    task = asyncio.ensure_future(process.reserve(tokens, **options))
    await asyncio.sleep(0)
    await process.spend(0)
    assert not task.done()
    return task


def pass_time(seconds, *living):
    for _ in range(int(seconds / leases.RENEWAL)):
        living[0].clock.advance(leases.RENEWAL)
        for process in living:
            process.ledger.maintain()


@contextmanager
def locked(location):
    other = Database(location)
    with other.write("meters"):
        yield
    other.close()


async def test_a_cap_can_be_spent_to_the_last_cent(one):
    one.budget(usd=0.9)
    for _ in range(3):
        await one.spend(30)
    assert (one.allowance().usd, one.allowance().state) == (Decimal("0.9"), "spent")
    with pytest.raises(BudgetExceededError):
        await one.reserve(1)


async def test_a_call_that_only_reservations_block_waits_for_them(start):
    first, second = start(), start()
    held = await first.reserve(80)
    task = await waiting(second, 80)
    await first.settle(held, 10)
    assert (await task).output_limit == 80


async def test_a_waiting_call_is_refused_once_the_money_is_really_gone(one):
    held = await one.reserve(80)
    task = await waiting(one, 80)
    await one.settle(held, 80)
    with pytest.raises(BudgetExceededError, match=r"\$0.20 of \$1.00 left"):
        await task


async def test_a_wait_ends_at_the_calls_deadline(one):
    await one.reserve(80)
    with pytest.raises(BudgetExceededError, match="calls in flight have reserved"):
        await one.reserve(80, wait=0.05)


async def test_a_waiting_call_goes_ahead_when_the_period_resets(one):
    await one.reserve(80)
    task = await waiting(one, 80, wait=10**6)
    one.clock.advance(86400)
    assert (await task).output_limit == 80


async def test_a_call_is_charged_to_the_period_in_which_it_began(one):
    held, began = await one.reserve(90), one.clock.now()
    one.clock.advance(86400)
    await one.settle(held, 90)
    assert allowance(one.db, one.allowance().cap, began).usd == Decimal("0.9")
    assert one.allowance().usd == 0
    assert one.events == []


async def test_the_output_limit_is_lowered_to_what_is_left_but_not_below_1024(one):
    one.budget(tokens=5000)
    await one.spend(3976)
    held = await one.reserve(None)
    assert held.output_limit == 1024
    await one.settle(held, 1)
    with pytest.raises(BudgetExceededError, match="1,023 of 5,000 tokens left"):
        await one.reserve(None)
    assert (await one.reserve(None, most=512)).output_limit == 512


async def test_the_tightest_cap_sets_the_output_limit(one):
    one.budget(usd=20.005)
    one.budget("tokens", tokens=9000, per="user")
    assert (await one.reserve(None)).output_limit == 2000


async def test_others_reservations_never_shorten_an_answer(one):
    one.budget(tokens=20_000)
    held = await one.reserve(None)
    task = await waiting(one, None)
    await one.settle(held, 5)
    assert (await task).output_limit == 16_384


async def test_a_refusal_takes_nothing_from_the_other_caps(one):
    one.budget("small", usd=0.1, per="user")
    with pytest.raises(BudgetExceededError, match="too small for this call") as refused:
        await one.reserve(50)
    assert refused.value.budget == "small"
    assert one.rows(HOLDS) == 0
    assert one.allowance(name="small").state == "ok"


async def test_of_several_spent_budgets_the_last_to_reset_is_named(one):
    one.budget("month", usd=1.0, period="month")
    await one.spend(100)
    with pytest.raises(BudgetExceededError, match="resets on 2027-04-01 at 00:00") as refused:
        await one.reserve(1)
    assert refused.value.budget == "month"


async def test_two_budgets_on_one_meter_charge_a_call_once(one):
    one.budget("higher", usd=5.0)
    await one.spend(40)
    assert one.allowance().usd == one.allowance(name="higher").usd == Decimal("0.4")


async def test_a_waived_budget_is_charged_and_not_enforced(one):
    await one.spend(150, waived={"cap"})
    assert one.allowance().usd == Decimal("1.5")
    await one.settle(await one.reserve(1000, facts=priced(Decimal(0))), 0)


async def test_an_unpriced_model_passes_a_token_cap_and_no_dollar_cap(one):
    with pytest.raises(UnpricedModelError, match="a/model has no known price"):
        await one.reserve(10, facts=ModelFacts())
    one.budget(tokens=100)
    await one.ledger.settle(await one.reserve(10, facts=ModelFacts()), Usage(0, 7), None)
    assert one.allowance().tokens == 7


async def test_no_name_reaches_the_anonymous_allowance(one):
    one.budget(usd=1.0, per="user")
    await one.spend(100)
    for name in ("anonymous", "None", "(no user)", " ", "\x00", "\ud800'; --"):
        await one.spend(10, user=name)
    with pytest.raises(BudgetExceededError, match="calls that name no user"):
        await one.reserve(1)


async def test_absurd_usage_spends_the_budget_and_breaks_nothing(one):
    one.budget(usd=1.0, per="user")
    await one.settle(await one.reserve(1, user="ana"), 10**30)
    await one.settle(await one.reserve(1, user="bo"), -5)
    assert one.allowance("ana").state == "spent"
    assert one.allowance("bo").usd == 0


async def test_the_warning_comes_once_for_each_holder_and_period(start):
    first, second = start(), start()
    for process in (first, second):
        process.budget(usd=1.0, per="user")
    for tokens in (30, 20, 14, 7, 8):
        await first.spend(tokens, user="ana")
    assert first.events == []
    for process in (first, second, first):
        await process.spend(1, user="ana")
    await second.spend(90, user="bo")
    first.clock.advance(86400)
    await second.spend(80, user="ana")
    assert [(e.kind, e.budget, e.holder) for e in first.events] == [
        ("warning", "cap", holder) for holder in ("ana", "bo", "ana")
    ]
    assert "for user ana is running low: $0.80 of $1.00 used." in first.events[0].message


async def test_a_changed_cap_keeps_the_spend_and_warns_afresh(one):
    await one.spend(85)
    one.budgets = {"renamed": one.budgets["cap"]}
    await one.spend(1)
    assert len(one.events) == 1
    one.budget("renamed", usd=2.0)
    assert low_allowances(one.db, one.budgets, one.clock.now()) == []
    await one.spend(80)
    assert one.allowance(name="renamed").usd == Decimal("1.66")
    assert [event.budget for event in one.events] == ["cap", "renamed"]


async def test_alerts_see_allowances_that_are_low_or_refusing(one):
    one.budget(usd=1.0, per="user")
    for user, tokens in (("fine", 78), ("low", 79), ("refused", 69)):
        await one.spend(tokens, user=user)
        await one.spend(1, user=user)
    await one.spend(100, user="pretend", traffic="sandbox")
    with pytest.raises(BudgetExceededError):
        await one.reserve(40, user="refused")

    def states():
        return {a.cap.holder: a.state for a in low_allowances(one.db, one.budgets, one.clock.now())}

    assert states() == {"low": "warning", "refused": "spent"}
    await one.spend(1, user="refused")
    assert states() == {"low": "warning"}
    one.clock.advance(86400)
    assert states() == {}


async def test_a_live_slow_call_is_never_charged(start):
    slow, other = start(), start()
    await slow.reserve(60)
    pass_time(120, slow, other)
    assert (other.allowance().usd, other.allowance().meter.held_tokens) == (0, 60)


async def test_an_outage_gets_no_live_call_charged(start):
    slow, other = start(), start()
    await slow.reserve(60)
    slow.clock.advance(3600)
    pass_time(20, other, slow)
    assert (other.allowance().usd, other.allowance().meter.held_tokens) == (0, 60)


async def test_an_expired_reservation_is_charged_once_and_a_late_settlement_corrects_it(start):
    frozen, second, third = start(), start(), start()
    held = await frozen.reserve(60)
    pass_time(30, second, third)
    assert (second.allowance().usd, second.allowance().meter.held_tokens) == (Decimal("0.6"), 0)
    await frozen.settle(held, 10)
    await frozen.settle(held, 10)
    assert second.allowance().usd == Decimal("0.1")


async def test_old_meters_are_dropped_and_current_ones_kept(one):
    one.budget(usd=1.0, period="month")
    one.budget("run", tokens=100, per="run")
    for run in range(5):
        await one.spend(1, run_id=str(run))
    one.clock.advance(leases.KEEP + 60)
    await one.spend(1, run_id="new")
    one.ledger.maintain()
    assert one.rows(METERS) == 2
    assert one.allowance().usd == Decimal("0.06")


async def test_cancelling_at_any_point_leaks_no_reservation_and_loses_no_charge(one):
    one.budget(usd=100.0)
    charged = 0

    async def call():
        nonlocal charged
        held = await one.reserve(1)
        charged += 1
        await one.settle(held, 1)

    chance = random.Random(1)
    for _ in range(60):
        task = asyncio.ensure_future(call())
        await asyncio.sleep(chance.choice([0, 0.0001, 0.001, 0.003]))
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
    await one.spend(0)
    await until(lambda: one.rows(HOLDS) == 0)
    assert one.allowance().tokens == charged


async def test_many_calls_on_crossing_caps_neither_deadlock_nor_pass_a_cap(start):
    processes = [start() for _ in range(3)]
    chance = random.Random(2)
    for process in processes:
        process.budgets = {}
        tables = [("cap", "all", 5.0), ("user", "user", 2.0), ("agent", "agent", 4.0)]
        for name, per, usd in chance.sample(tables, 3):
            process.budget(name, per=per, usd=usd)

    async def call(process):
        held = await process.reserve(5, user=chance.choice("abc"), agent=chance.choice("xy"))
        await process.settle(held, 1)

    calls = [call(chance.choice(processes)) for _ in range(1000)]
    outcomes = await asyncio.gather(*calls, return_exceptions=True)
    assert all(o is None or isinstance(o, BudgetExceededError) for o in outcomes)
    await until(lambda: processes[0].rows(HOLDS) == 0)
    assert processes[0].allowance().tokens == outcomes.count(None) == 496
    assert all(processes[0].allowance(user, "user").usd <= 2 for user in "abc")


async def test_a_locked_database_refuses_calls_and_loses_no_settlement(one, location, monkeypatch):
    held = await one.reserve(50)
    with locked(location), monkeypatch.context() as patch:
        patch.setattr(ledger_module, "RESERVE_TIMEOUT", 0.1)
        patch.setattr(ledger_module, "SETTLE_TIMEOUT", 0.1)
        await one.settle(held, 20)
        with pytest.raises(StorageError, match="budget could not be checked"):
            await one.reserve(10)
    await until(lambda: one.allowance().usd == Decimal("0.2") and one.rows(HOLDS) == 0)


async def test_a_settlement_outlives_a_crash_of_postgres(postgres, postgres_location):
    one = Process(postgres_location, clock_at(), [])
    held = await one.reserve(50)
    postgres.stop("immediate")
    await one.settle(held, 20)
    with pytest.raises(StorageError, match="budget could not be checked"):
        await one.reserve(10)
    postgres.start()
    await until(lambda: one.rows(HOLDS) == 0)
    assert one.allowance().usd == Decimal("0.2")
    one.ledger.close()
    one.db.close()


async def test_a_dead_processs_reservation_expires_after_the_clock_steps_back(start):
    dead, other = start(), start()
    await dead.reserve(60)
    now = other.clock.now
    other.clock.now = lambda: now() - 3600
    pass_time(20, other)
    assert (other.allowance().usd, other.allowance().meter.held_tokens) == (Decimal("0.60"), 0)
