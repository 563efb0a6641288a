"""Pools and limits in the simulator, the command, a replay and the page."""

import json
import re

import pytest

from atlas_core import Atlas, Settings
from atlas_core.errors import SettingsError
from atlas_core.simulation.parameters import PARAMETERS, current_values, with_overrides
from atlas_core.simulation.recording import read_incident
from atlas_core.simulation.scenario import Scenario
from atlas_core.simulation.search import suggest
from atlas_core.simulation.simulator import ChainConfig, simulate
from atlas_core.store.location import Location
from tests.simulation.test_search import finish
from tests.support.app import run_atlas, save_settings
from tests.support.widgets import labelled

EU, US, BACKUP = "sandbox/eu", "sandbox/us", "sandbox/backup"
CALM = "duration = 300\n"


def pooled(eu=None, us=None, *, entries=("gpt", BACKUP), **tables):
    return Settings.from_dict(
        {
            "providers": {"sandbox": {"models": {"eu": eu or {}, "us": us or {}}}},
            "pools": {"gpt": {"models": [EU, US]}},
            "chains": {"default": {"models": list(entries)}},
            **tables,
        }
    )


def run(settings, scenario=CALM):
    return simulate(ChainConfig(settings, "default"), Scenario.from_text(scenario))


def test_members_share_by_weight_and_all_count_as_the_first_model():
    report = run(pooled({"weight": 3}))
    assert report.answered_by_model[EU] / report.requests == pytest.approx(0.75, abs=0.07)
    assert report.answered_by_first == report.requests
    assert report.queueing.requests == 0
    assert report == run(pooled({"weight": 3}))


@pytest.mark.parametrize(("down", "answers"), [([1], US), ([2], EU), ([1, 2], BACKUP)])
def test_each_member_has_a_position_of_its_own(down, answers):
    report = run(pooled(), f'{CALM}[[faults]]\nmodels = {down}\nfails = "overloaded"')
    assert report.answered_by_model[answers] == report.requests
    assert report.share_on_first == (answers != BACKUP)


def test_a_full_pool_overflows_to_the_next_entry():
    report = run(pooled({"rpm": 10}, {"rpm": 20}))
    by_model = report.answered_by_model
    assert (by_model[EU], by_model[US]) == pytest.approx((50, 100), abs=3)
    assert report.answered == report.requests == report.attempts
    assert report.queueing.requests == 0


@pytest.mark.parametrize("sizes", [(1900, 100), (100, 1900)])
def test_a_limit_on_tokens_counts_the_prompt_and_the_answer(sizes):
    scenario = CALM + "input_tokens = {}\noutput_tokens = {}".format(*sizes)
    report = run(pooled({"tpm": 20_000}, entries=(EU, BACKUP)), scenario)
    assert report.answered_by_first == pytest.approx(50, abs=6)


def test_a_large_output_limit_holds_more_of_the_tokens_while_a_request_runs():
    settings = pooled({"tpm": 10_000}, entries=(EU, BACKUP))
    burst = "duration = 10\nrate = 0\nbursts = { requests = 50, every = 10 }\ninput_tokens = 0\n"
    assert run(settings, burst + "output_limit = 1000").answered_by_first == 9
    assert run(settings, burst).answered_by_first > 30
    with pytest.raises(SettingsError, match="output_limit: must not be below output_tokens"):
        run(settings, "output_limit = 10")


def test_with_every_member_full_requests_queue_and_those_who_leave_count_too():
    settings = pooled({"max_concurrent": 1}, {"max_concurrent": 1}, entries=["gpt"])
    six = "duration = 9\nrate = 0\nlatency_spread = 0\nbursts = {requests=6, every=9, within=0}\n"
    assert run(settings, six).queueing == pytest.approx((4, 3, 4))
    impatient = run(settings, six + "give_up_after = 3")
    assert impatient.queueing == pytest.approx((4, 2.5, 3))
    assert impatient.answered == 2


def test_a_search_finds_what_rescues_a_pool():
    poor = ChainConfig(pooled(entries=["gpt"], retry={"max_attempts": 1}), "default")
    blip = Scenario.from_text('duration = 150\n[[faults]]\nstart = 50\nend = 70\nfails = "server"')
    assert finish(suggest(poor, [blip], "answered", timeouts=False)).confirmed


@pytest.mark.parametrize("target", ["default", "gpt"])
def test_a_breakers_slider_reaches_the_members_providers(target):
    config = ChainConfig(pooled(providers={"sandbox": {"breaker": {"reset_timeout": 7}}}), target)
    [reset] = (each for each in PARAMETERS if each.name == "reset_timeout")
    assert current_values(with_overrides(config, {reset: 60}))[reset] == 60


def test_the_command_shows_each_members_share_and_the_queue(tmp_path):
    (file := tmp_path / "atlas.toml").write_text(
        f"[providers.sandbox]\nrpm = 50\n[pools.gpt]\nmodels = {[EU, US]}\n"
        '[chains.default]\nmodels = ["gpt"]'
    )
    (scenario := tmp_path / "calm.toml").write_text(CALM)
    figures = json.loads(run_atlas("simulate", scenario, "--settings", file, "--json").stdout)
    assert sum(figures["answered_by_model"].values()) == figures["answered_by_first"]
    assert figures["queueing"]["longest"] > figures["queueing"]["mean"] > 1
    table = run_atlas("simulate", scenario, "--settings", file).stdout
    assert f"{EU} + {US}" in table
    assert re.search(rf"From {US} +{figures['answered_by_model'][US]} ", table)
    assert re.search(rf"Queued \(mean, longest\) +{figures['queueing']['requests']} ", table)


def test_the_page_shows_the_shares_and_the_draft_moves_them(open_page):
    save_settings(pooled())
    app = open_page("lab")
    hang = 'duration = 90\ngive_up_after = 30\n[[faults]]\nmodels = [1]\nfails = "hang"'
    app.text_area[0].set_value(hang).run()
    labelled(app.toggle, "Probe and hedge").set_value(False).run()
    shares = app.table[0].value
    assert [name.count("gpt") for name in shares["Answered by"]] == [1, 1, 0]
    assert shares["Saved"][1].startswith("100")
    assert not shares["Draft"][1].startswith("100")


@pytest.mark.parametrize("target", ["default", "gpt"])
def test_a_pool_is_replayed_in_a_chain_or_called_by_name(open_page, serve_provider, target):
    providers = {name: serve_provider("Hi.").table() for name in ("a", "b")}
    pools = {"gpt": {"models": ["a/model", "b/model"]}}
    chains = {"default": {"models": ["gpt"]}}
    save_settings(Settings.from_dict({"providers": providers, "pools": pools, "chains": chains}))
    with Atlas() as atlas:
        since = atlas.engine.clock.now()
        replies = [atlas.text(target, f"Question {number}") for number in range(20)]
        until = atlas.engine.clock.now()
    incident = read_incident(Location.from_env(), target, since, until)
    assert len(incident.requests) == len(replies)
    assert all(arrival.input_tokens for arrival in incident.requests)
    open_page.engine.refresh()
    app = open_page("lab", since="1h")
    assert not app.error
    assert labelled(app.metric, "Answered").value.startswith("100")
    [shares] = (table.value for table in app.table if "Answered by" in table.value)
    assert len(shares) == 2 and not any(share.startswith("0") for share in shares["Saved"])
