"""A real outage over HTTP is recorded by the engine, and replayed from the log."""

import time

import pytest
from playwright.sync_api import expect

from atlas_core import Atlas, Settings, errors
from atlas_core.engine import Engine
from atlas_core.providers.scripted import Fail
from atlas_core.records.log_links import format_time
from atlas_core.simulation import recording
from atlas_core.simulation.recording import read_incident
from atlas_core.simulation.simulator import ChainConfig, simulate
from atlas_core.store.location import Location
from atlas_core.testing.clock import SkippingClock
from atlas_core.ui.lab import figures
from tests.support.app import save_settings
from tests.support.browser import settle
from tests.support.provider import chain_settings
from tests.support.widgets import labelled, said

SECONDS = 240


@pytest.fixture
def outage(serve_provider):
    """A request every 2 s. A is down from 60 s to 180 s, and B from 100 s to 110 s."""
    clock = SkippingClock()
    since = clock.now()

    def down(start, end):
        return lambda request: Fail("overloaded") if start <= clock.now() - since < end else "Hi."

    servers = serve_provider(down(60, 180)), serve_provider(down(100, 110))
    settings = chain_settings(*servers, retry={"max_attempts": 1}, breaker={"failure_threshold": 3})
    save_settings(settings)
    # The log must lie in the past for the page, whose clock is the real one.
    clock.advance(-2 * SECONDS)
    since = clock.now()
    with Atlas(engine=Engine(clock=clock)) as atlas:
        for second in range(1, SECONDS, 2):
            clock.advance(since + second - clock.now())
            try:
                atlas.text("default", "Hi")
            except errors.AllModelsFailedError:
                continue
    return settings, since, servers


def read(since, until=None):
    return read_incident(Location.from_env(), "default", since, until or time.time())


def test_the_settings_then_in_force_reproduce_the_record(outage):
    settings, since, (a, b) = outage
    incident = read(since)
    recorded, replayed = incident.recorded, simulate(ChainConfig(settings, "default"), incident)
    assert (recorded.requests, recorded.attempts) == (120, a.count + b.count)
    assert recorded.answered < 120
    assert (replayed.answered, replayed.attempts) == pytest.approx(
        (recorded.answered, recorded.attempts), abs=2
    )


def test_other_settings_meet_the_same_outage_and_nothing_is_sent(outage):
    settings, since, (a, b) = outage
    sent = a.count + b.count
    patient = settings.edited({("retry", "max_attempts"): 6, ("breaker", "failure_threshold"): 50})
    assert simulate(ChainConfig(patient, "default"), read(since)).answered == 120
    assert a.count + b.count == sent


def test_stretches_without_a_request_are_marked_as_estimates(outage):
    incident = read(outage[1])
    assert incident.unobserved("b/model")[0] == pytest.approx((0, 54), abs=2)
    assert all(start > 60 for start, _ in incident.unobserved("a/model"))
    assert incident.unobserved("c/never") == [(0, incident.duration)]


def test_the_chart_of_evidence_holds_the_retries_after_the_last_arrival(serve_provider):
    clock = SkippingClock()
    since = clock.now()
    save_settings(chain_settings(serve_provider(Fail("server"), Fail("server"), "Hi.")))
    with Atlas(engine=Engine(clock=clock)) as atlas:
        atlas.text("default", "Hi")
    chart = figures.evidence(read(since, since + 60), ["a/model"])
    [answer] = next(bars.base for bars in chart.data if bars.name == "OK")
    assert 2 < answer < chart.layout.xaxis.range[1]


def test_a_span_that_is_empty_or_too_full_is_refused(outage, monkeypatch):
    since = outage[1]
    assert read(since + 50, since + 70).recorded.requests == 10
    with pytest.raises(errors.InvalidRequestError, match="no calls in this span"):
        read(since - 100, since - 50)
    monkeypatch.setattr(recording, "MOST_REQUESTS", 100)
    with pytest.raises(errors.InvalidRequestError, match="120 calls, and a replay takes 100"):
        read(since)


def test_a_bad_scenario_on_the_page_is_explained(open_page):
    app = open_page("lab")
    app.text_area[0].set_value("rate = -1").run()
    assert "rate: should be greater than or equal to 0" in said(app.error)


def test_a_draft_outlasts_a_slip_in_the_scenario(open_page):
    app = open_page("lab")
    labelled(app.select_slider, "Max attempts").set_value(8).run()
    app.text_area[0].set_value("rate = -1").run()
    app.text_area[0].set_value("duration = 20").run()
    assert labelled(app.select_slider, "Max attempts").value == 8


def test_the_hedging_controls_move_the_figures_and_reach_the_settings(open_page):
    save_settings(Settings.from_dict({"chains": {"c": {"models": ["sandbox/a", "sandbox/b"]}}}))
    app = open_page("lab")
    hang = 'duration = 90\ngive_up_after = 30\n[[faults]]\nmodels = [1]\nfails = "hang"'
    app.text_area[0].set_value(hang).run()
    assert labelled(app.metric, "Answered").value.startswith("100")
    _, without, hedged, _ = app.table[0].value.iloc[0]
    assert int(without) == 0 < int(hedged)
    labelled(app.toggle, "Probe and hedge").set_value(False).run()
    assert labelled(app.metric, "Answered").value.startswith("0")
    labelled(app.toggle, "Resume streams").set_value(False).run()
    labelled(app.select_slider, "Hedge after (s)").set_value(5).run()
    labelled(app.button, "Apply").click().run()
    with Atlas() as atlas:
        chain = atlas.settings.chain_for("c")
    assert (chain.hedging.enabled, chain.hedging.after, chain.resume_streams) == (False, 5, False)


def test_each_of_a_programs_own_chains_is_replayed_even_if_its_calls_failed(
    open_page, serve_provider
):
    names = ("one", "two", "three")
    chains = {name: {"models": ["a/model"]} for name in names}
    own = chain_settings(serve_provider(Fail("invalid_request")), chains=chains)
    with Atlas(own) as program:
        for name in names:
            with pytest.raises(errors.InvalidRequestError):
                program.text(name, "Hi")
    app = open_page("lab", since="1h")
    for name in names * 2:
        labelled(app.selectbox, "Chain").set_value(name).run()
        assert labelled(app.selectbox, "Chain").value == name
        assert not app.error
        assert labelled(app.metric, "Answered").value.startswith("0")


def test_from_a_recorded_outage_to_a_suggestion_apply_and_rollback(outage, serve_atlas, page):
    settings, since, _ = outage
    page.goto(f"{serve_atlas().url}/lab?since={format_time(since)}&chain=default")
    expect(page.get_by_text("Does the replay match the record?")).to_be_visible()
    expect(page.get_by_role("row", name="Requests 120 120")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Suggest settings").click()
    expect(page.get_by_text("seeds that the search did not use")).to_be_visible()
    page.get_by_role("button", name="Use as the draft").click()
    expect(page.get_by_text("Unsaved changes")).to_be_visible()
    expect(page.get_by_role("cell", name="max_attempts")).to_be_visible()
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Applied as revision 2.")).to_be_visible()
    with Atlas() as atlas:
        assert atlas.settings.chains["default"].retry.max_attempts > 1
        page.get_by_role("button", name="Roll back").click()
        expect(page.get_by_text("Saved as revision 3.")).to_be_visible()
        atlas.engine.refresh()
        assert atlas.settings.to_dict() == settings.to_dict()
