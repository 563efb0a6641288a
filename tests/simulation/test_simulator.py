import json
import re
from decimal import Decimal

import pytest

from atlas_core import Settings
from atlas_core.errors import SettingsError
from atlas_core.simulation import simulator
from atlas_core.simulation.scenario import Scenario, shipped
from atlas_core.simulation.simulator import ChainConfig, simulate
from tests.support.app import run_atlas

TWO = ["sandbox/first", "sandbox/second"]
NO_HEDGING = {"enabled": False}
HANG = '[[faults]]\nmodels = [1]\nstart = 200\nend = 680\nfails = "hang"'
PRICED = """
[providers.p]
base_url = "http://models.invalid/v1"
models.m = { input_price = 1.0, output_price = 10.0 }
[chains.only]
models = ["p/m"]
"""


def run(scenario, models=TWO, seed=0, **tables):
    settings = Settings.from_dict({"chains": {"default": {"models": models}}, **tables})
    environment = Scenario.load(scenario) if scenario in shipped() else Scenario.from_text(scenario)
    return simulate(ChainConfig(settings, "default"), environment, seed)


@pytest.mark.parametrize("name", shipped())
def test_a_shipped_scenario_hurts_a_lone_model_and_repeats_with_its_seed(name):
    first, again, other = (
        run(name, TWO[:1], seed, retry={"max_attempts": 1}) for seed in (0, 0, 1)
    )
    assert first == again != other
    assert first.answered < 0.95 * first.requests or (name == "slow-tail" and first.p95 > 20)


def test_the_defaults_ride_out_an_outage_with_few_requests_to_the_dead_model():
    report = run("outage")
    assert report.answered == report.requests
    assert report.failed_attempts < 15
    assert report.recovery < 60
    assert [state for _, _, state in report.breaker_changes][-2:] == ["half_open", "closed"]


def test_a_breaker_that_never_opens_pays_for_every_request_of_the_outage():
    report = run("outage", breaker={"failure_threshold": 10**6, "min_calls": 10**6})
    assert report.failed_attempts == report.requests - report.answered_by_first > 350


@pytest.mark.parametrize("models", [TWO[:1], TWO])
def test_in_a_storm_jitter_helps_and_eager_retries_harm(models):
    eager = {"max_attempts": 15, "base_delay": 0.1, "max_delay": 0.1, "jitter": 0}
    unbudgeted = {"budget": 100}
    usual, in_step, never, hammering = (
        run("rate-limit-storm", models, retry=unbudgeted | retry)
        for retry in ({}, {"jitter": 0}, {"max_attempts": 1}, eager)
    )
    assert usual.share_answered > in_step.share_answered + 0.05
    assert hammering.answered < never.answered
    assert run("rate-limit-storm", models).answered >= usual.answered


def test_timeouts_are_the_real_ones():
    assert 300 < run(HANG, hedging=NO_HEDGING).p95 < 310
    assert 10 < run(HANG, hedging=NO_HEDGING, timeouts={"response": 10}).p99 < 20


def test_a_cut_stream_that_is_not_resumed_is_rescued_for_a_consumer_who_can_take_text_back():
    text = shipped()["cut-streams"].read_text()
    chains = {"default": {"models": TWO, "resume_streams": False}}
    assert run(text, chains=chains).share_answered < 0.95
    restartable = text.replace("restartable = false", "restartable = true")
    assert run(restartable, chains=chains).share_answered == 1


def test_a_long_stream_is_not_taken_for_a_stalled_one():
    long = "duration = 10\nlatency = 200\nlatency_spread = 0\nstreamed = true"
    assert run(long, timeouts={"idle": 5}).share_answered == 1


def test_retries_of_one_request_change_no_other_requests_draws():
    scenario = '[[faults]]\nmodels = [1]\nfails = "server"\nshare = 0.1'
    never = {"failure_threshold": 10**6, "min_calls": 10**6}
    once, twice = (
        run(scenario, retry={"attempts_before_fallback": n}, breaker=never) for n in (1, 2)
    )
    second_failures = twice.requests - twice.answered_by_first
    assert twice.failed_attempts - second_failures == once.failed_attempts


def test_endless_retries_are_refused(monkeypatch):
    monkeypatch.setattr(simulator, "MOST_ATTEMPTS", 2000)
    endless = {"max_attempts": 10**9, "base_delay": 0, "jitter": 0, "budget": 100}
    with pytest.raises(SettingsError, match="over 2,000 attempts"):
        run("total-outage", TWO[:1], retry=endless)


def test_a_hang_with_no_timeout_to_speak_of_still_ends():
    report = run(HANG, hedging=NO_HEDGING, timeouts={"response": 1e300, "deadline": 1e300})
    assert 0 < report.answered < report.requests


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("durration = 5", "durration: unknown key; did you mean duration?"),
        ("rate = 1e9", "rate: with duration and bursts it must come to between 1 and 100,000"),
        ("[bursts]\nrequests = 5\nevery = 1e-300", "between 1 and 100,000"),
        ("duration = 1e9", "duration: should be less than or equal to 604800"),
        ('[[faults]]\nfails = "503"', "faults.0.fails: should be 'overloaded'"),
        (
            '[[faults]]\nfails = "hang"\nshare = 30',
            "faults.0.share: should be less than or equal to 1",
        ),
        ('[[faults]]\nfails = "hang"\nstart = 9\nend = 3', "faults.0: end must be after start"),
        ('[[faults]]\nfails = "hang"\nstart = 9000', "faults.0.start: must be before"),
        (
            '[[faults]]\nfails = "hang"\nmodel = 1',
            "faults.0.model: unknown key; did you mean models?",
        ),
        ("announces_timeout = true", "announces_timeout: needs give_up_after"),
        ("first_token = 5", "first_token: must not be above latency"),
        ("[[faults]]\nstart = 1", "faults.0: does nothing"),
        ("# Nothing else\n", "The scenario is empty"),
    ],
)
def test_a_bad_scenario_is_refused_with_its_key_and_cause(text, said):
    with pytest.raises(SettingsError) as caught:
        Scenario.from_text(text)
    assert said in str(caught.value)


def test_the_command_checks_a_settings_file_and_leaves_no_trace(tmp_path, home):
    (file := tmp_path / "atlas.toml").write_text(PRICED)
    passing = run_atlas("simulate", "outage", "--settings", file, "--json", "--min-answered", 0.5)
    figures = json.loads(passing.stdout)
    assert passing.returncode == 0
    assert figures["answered"] < figures["requests"] and figures["p95"] > 0
    assert Decimal(str(figures["cost"])) == figures["answered"] * Decimal("0.004")

    failing = run_atlas(
        "simulate", "outage", "--settings", file, "--min-answered", 0.99, "--max-p95", 1
    )
    assert failing.returncode == 1
    assert "under 0.99" in failing.stderr and "over 1 s" in failing.stderr
    assert not home.exists()


def test_the_command_shows_the_run_without_hedging_beside_it(tmp_path):
    (file := tmp_path / "atlas.toml").write_text(f"[chains.default]\nmodels = {TWO}")
    figures = json.loads(run_atlas("simulate", "hang", "--settings", file, "--json").stdout)
    without = figures["without_hedging"]
    assert figures["probes"] > 0 == figures["gave_up"] == without["probes"]
    assert without["gave_up"] == figures["answered"] - without["answered"] > 400
    table = run_atlas("simulate", "hang", "--settings", file).stdout
    assert re.search(rf"Callers who gave up +0 +{without['gave_up']}\n", table)


def test_the_command_names_the_scenarios_that_it_has():
    done = run_atlas("simulate", "blackout")
    assert (done.returncode, done.stdout) == (1, "")
    assert "rate-limit-storm" in done.stderr and "Traceback" not in done.stderr


def test_a_total_outage_loses_only_the_requests_from_its_start_until_the_next_probe():
    report = run("total-outage", TWO)
    arrivals = [each.at for each in Scenario.load("total-outage").arrivals(0)]
    during, until_probed = (sum(400 <= at < end for at in arrivals) for end in (520, 525))
    assert 0.9 * during <= report.requests - report.answered <= until_probed
