"""Each starting point does in the lab what it promises."""

import re

import pytest

from atlas_core.common import paths
from atlas_core.settings import Settings
from atlas_core.simulation.scenario import Scenario
from atlas_core.simulation.simulator import ChainConfig, simulate
from atlas_core.simulation.single_call import trace_call
from atlas_core.simulation.starting_points import STARTING_POINTS

CHAINS = {"chains": {"c": {"models": ["sandbox/a", "sandbox/b"]}}}
PLAIN = Settings.from_dict(CHAINS)


def config(name):
    return ChainConfig(PLAIN.edited(STARTING_POINTS[name].edits(PLAIN, "c")), "c")


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["outage", "hang", "rate-limit-storm"])
@pytest.mark.parametrize("name", STARTING_POINTS)
def test_each_answers_every_caller_while_a_model_can(name, scenario):
    assert simulate(config(name), Scenario.load(scenario)).share_answered == 1


def test_interactive_gives_up_within_seconds_and_batch_after_minutes():
    interactive, balanced, batch = (
        trace_call(config(name), "all_down", {}, streamed=False).seconds for name in STARTING_POINTS
    )
    assert interactive < 8 < balanced < 30 and batch > 300


@pytest.mark.slow
def test_batch_pays_for_no_hedge_of_a_slow_answer():
    slow = Scenario.load("slow-tail")
    assert simulate(config("Batch"), slow).extra.hedges == 0
    assert simulate(config("Interactive"), slow).p99 < 10


@pytest.mark.parametrize("chain", ["c", None])
@pytest.mark.parametrize("name", STARTING_POINTS)
def test_one_that_is_chosen_is_recognized_whatever_the_defaults_were(name, chain):
    own = Settings.from_dict(CHAINS | {"retry": {"jitter": 3}, "hedging": {"after": 9}})
    chosen = own.edited(STARTING_POINTS[name].edits(own, chain))
    assert [n for n, each in STARTING_POINTS.items() if each.applies_to(chosen, chain)] == [name]


def test_the_manual_lists_their_values():
    text = (paths.ROOT / "docs" / "tuning.md").read_text()
    rows = re.findall(r"^\| `(\w+)\.(\w+)` \|(.*)\|$", text, re.MULTILINE)
    listed = {(table, key): list(map(float, cells.split("|"))) for table, key, cells in rows}
    points = STARTING_POINTS.values()
    edits = (edit for point in points for edit in point.edits(PLAIN, None).items())
    assert listed == {
        (table, key): [getattr(getattr(point, table), key) for point in points]
        for (table, key), value in edits
        if value is not None
    }


def test_balanced_writes_nothing_into_default_settings():
    assert config("Balanced").settings.to_dict() == PLAIN.to_dict()
