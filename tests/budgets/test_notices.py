"""What a budget says before it refuses, while calls wait, and once it is spent."""

from decimal import Decimal

import pytest

from atlas_core import errors
from atlas_core.budgets.warnings import budget_warnings
from atlas_core.messages import Usage
from atlas_core.providers.scripted import Say
from tests.support.budgets import allowance_of


def monthly(**table):
    return {"cap": {"period": "month", **table}}


def kinds(world):
    return [event.kind for event in world.logged("budget")]


@pytest.mark.parametrize("usd", [0.02, 0.05, 0.1, 1.0])
@pytest.mark.parametrize("limit", [None, 1200])
async def test_a_warning_comes_with_an_answer_before_any_refusal(virtual, usd, limit):
    world = virtual(Say("Fine.", usage=Usage(10, 300)), budgets=monthly(usd=usd))
    while (await world.ask(max_output_tokens=limit)).reply:
        before = kinds(world), allowance_of(world.engine, "cap").state
    assert before == (["warning"], "warning")
    assert kinds(world) == ["warning", "spent"]


async def test_an_allowance_that_is_spent_with_money_left_says_why(virtual):
    world = virtual(Say("Fine.", usage=Usage(10, 2000)), budgets=monthly(usd=0.1))
    await world.ask()
    assert kinds(world) == []
    assert (await world.ask(max_output_tokens=6000)).error
    assert kinds(world) == ["warning", "spent"]
    after = allowance_of(world.engine, "cap")
    assert (after.state, round(after.share, 1)) == ("spent", 0.3)
    assert "less than the $0.09 that a refused call may need" in after.message


async def test_waiting_for_reservations_is_logged_and_counted_with_its_remedy(virtual):
    world = virtual(Say("Fine.", delay=1), budgets=monthly(usd=1.0))
    asked = await world.traffic(10, every=0)
    waits = world.logged("budget", kind="waited")
    assert sorted(each.duration for each in waits) == [1] * 4 + [2] * 2
    assert {each.scope.run_id for each in waits} == {
        a.reply.request_id for a in asked if a.wait > 1
    }
    assert "$0.25 with an output limit of 16,384 tokens. A lower max_output" in waits[0].message
    assert allowance_of(world.engine, "cap").waits.calls == 6

    asked = await world.traffic(10, every=0, max_output_tokens=1000)
    assert {each.wait for each in asked} == {1} and len(world.logged("budget")) == 6


@pytest.mark.parametrize("instead", ["default", "a/m"])
async def test_a_spent_cap_never_goes_on_paying_the_same_model(virtual, instead):
    answer = Say("Fine.", usage=Usage(10, 1000))
    world = virtual(answer, answer, budgets=monthly(usd=0.1, when_spent=instead))
    asked = await world.traffic(12)
    assert isinstance(asked[-1].error, errors.BudgetExceededError)
    assert world.spend() <= Decimal("0.1") and "switched" not in kinds(world)
    assert any("refused" in each for each in budget_warnings(world.engine.settings))


async def test_the_model_in_use_is_left_out_of_the_chain_that_takes_over(virtual):
    answer = Say("Fine.", usage=Usage(10, 1000))
    world = virtual(answer, answer, budgets=monthly(usd=0.02, when_spent="default"))
    assert [each.model for each in await world.traffic(3, target="a/m")] == ["a/m", "b/m", "b/m"]
