"""The Chains page's pictures say what the settings and the log hold."""

import html
import re

import pytest

from atlas_core import Atlas
from atlas_core.events import Attempt, Scope
from atlas_core.providers.scripted import Fail
from atlas_core.settings import Settings
from tests.support.provider import chain_settings
from tests.support.widgets import labelled, press, said


def picture(app, css_class):
    """The text of the pictures that hold this class."""
    bodies = [each.proto.body for each in app.get("html")]
    markup = " ".join(body for body in bodies if re.search(f'class="[^"]*{css_class}', body))
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup)).split())


def slide(app, label, value):
    labelled(app.select_slider, label).set_value(value).run()
    assert not app.exception
    return app


@pytest.fixture
def pair(serve_provider):
    return chain_settings(serve_provider("A"), serve_provider("B"), retry={"jitter": 0})


def test_the_diagram_shows_pools_states_and_shares(open_page, serve_provider):
    servers = [serve_provider("A", Fail("server")), serve_provider("B"), serve_provider("C")]
    tables = {
        "pools": {"spare": {"models": ["b/model", "c/model"]}},
        "chains": {"default": {"models": ["a/model", "spare"]}},
        "breaker": {"failure_threshold": 1},
    }
    open_page("chains", chain_settings(*servers, **tables))
    with Atlas() as atlas:
        for _ in range(4):
            atlas.text("default", "Hi")
    app = open_page("chains")
    shown = picture(app, "tune-model")
    assert "1 a/model Breaker open 25% of answers" in shown
    assert f"2 b/model {'Healthy' if servers[1].count else 'Unknown'}" in shown
    assert re.findall(r"(\d+)% of", shown)[1:] == [str(25 * each.count) for each in servers[1:]]
    assert picture(app, "tune-pool") == "Pool spare"
    press(press(app, "Move spare earlier"), "Save")
    assert open_page.engine.settings.chains["default"].models == ["spare", "a/model"]


def test_the_timeline_shows_the_saved_settings_beside_the_draft(open_page, pair):
    app = open_page("chains", pair)
    assert "Error after 17 s 10 attempts" in picture(app, "tune-calls")
    assert "Saved" not in picture(app, "tune-calls")
    calls = picture(slide(app, "Max attempts", 2), "tune-calls")
    assert re.search("Saved .* Error after 17 s 10 attempts Draft .* after 1.8 s 4 attempts", calls)
    assert "2 hedge Answered in 5 s" in picture(slide(app, "Hedge after (s)", 3), "tune-calls")


def test_a_slider_and_its_number_box_agree_and_sliding_back_leaves_no_change(open_page, pair):
    app = slide(open_page("chains", pair), "Max attempts", 8)
    labelled(app.number_input, "Deadline (s)").set_value(77).run()
    assert labelled(app.number_input, "Max attempts").value == 8
    assert labelled(app.select_slider, "Deadline (s)").value == 77
    slide(slide(app, "Max attempts", 5), "Deadline (s)", 900)
    assert "Save" not in [button.label for button in app.button]


def test_a_timeout_counts_the_last_weeks_good_answers_that_it_would_cut_off(open_page, pair):
    engine = open_page.engine
    rows = [(1, "ok", 1)] * 20 + [(1, "ok", 40), (6, "ok", 50), (8, "ok", 50), (1, "server", 50)]
    for days, kind, first in rows:
        timing = {"time": engine.clock.now() - days * 86400, "first_token": first, "duration": 70}
        engine.log(Attempt(scope=Scope(), model="a/model", kind=kind, streamed=True, **timing))
    engine.log.flush()
    app = open_page("chains", pair)
    assert "Cuts off none of 22 streams" in picture(app, "tune-latencies")
    shown = picture(slide(slide(app, "First token (s)", 30), "Deadline (s)", 60), "tune-latencies")
    assert "up to 2 of 22 streams (saved: none)" in shown and "up to 22 of 22 answers" in shown
    assert "1 more model gave no answer" in said(app.caption)


@pytest.mark.parametrize("tab", ["Chains", "Defaults"])
def test_a_starting_point_is_chosen_saved_and_recognized(open_page, serve_provider, tab):
    app = open_page("chains", chain_settings(serve_provider("A")), tab=tab)
    assert app.segmented_control[0].value == "Balanced"
    press(app.segmented_control[0].set_value("Batch").run(), "Save")
    settings = open_page.engine.settings
    assert settings.chain_for("default").timeouts.deadline == 3600
    assert (settings.timeouts.deadline == 3600) == (tab == "Defaults")
    assert app.segmented_control[0].value == "Batch"
    assert slide(app, "Max attempts", 2).segmented_control[0].value is None


def test_the_breaker_shows_each_value_in_force_and_where_it_comes_from(open_page, pair):
    app = open_page(
        "chains", pair.edited({("providers", "a", "breaker"): {"failure_threshold": 2}})
    )
    own, shared = picture(app, "tune-breakers").split("Models of b")
    assert "2 failed calls in a row" in own and "5 failed calls in a row" in shared
    source = "Provider a sets its own for its models: failure_threshold = 2."
    assert source in said(app.caption)
    assert source in said(open_page("chains", tab="Defaults").caption)
    lab = open_page("lab")
    assert source in said(lab.caption)
    assert labelled(lab.select_slider, "Failure threshold").value == 2
    slide(slide(lab, "Failure threshold", 5), "Failure threshold", 2)
    assert "Apply" not in [button.label for button in lab.button]
    press(labelled(app.number_input, "Failure threshold of a").set_value(None).run(), "Save")
    assert open_page.engine.settings.breaker_for("a").failure_threshold == 5
    assert "Models of" not in picture(app, "tune-breakers")


def test_the_defaults_name_the_chains_that_overrule_them(open_page, pair):
    own = pair.edited({("chains", "default", "timeouts", "idle"): 9})
    app = open_page("chains", own, tab="Defaults")
    assert "Chain default has values of its own for timeouts." in said(app.caption)


@pytest.mark.parametrize(
    ("label", "value"),
    [("Max attempts", 10**9), ("Deadline (s)", 1e-9), ("Base delay (s)", 1e12), ("Idle (s)", -1)],
)
def test_an_extreme_value_is_drawn_or_refused(open_page, pair, label, value):
    app = open_page("chains", pair)
    labelled(app.number_input, label).set_value(value).run()
    assert not app.exception and bool(app.error) == (value < 0)
    assert bool(picture(app, "tune-calls")) == (value > 0)


def test_a_name_stays_text(open_page):
    name = 'sandbox/"><img/src=x>'
    app = open_page("chains", Settings.from_dict({"chains": {"c": {"models": [name]}}}))
    assert name in picture(app, "tune-model")
    assert not any("<img" in each.proto.body for each in app.get("html"))
