"""The Lab page shows what is true when it is looked at."""

import json

import pytest

from atlas_core import Atlas
from atlas_core.settings import Settings
from tests.support.app import save_settings
from tests.support.widgets import labelled, press, said

PAIR = Settings.from_dict({"chains": {"default": {"models": ["sandbox/a", "sandbox/b"]}}})
OUTAGE = 'duration = 60\n[[faults]]\nmodels = [1]\nfails = "server"'


def visit(app, *pages):
    for page in pages:
        app.switch_page(f"pages/{page}.py").run()
    return app


def test_a_moved_slider_stands_on_the_settings_in_force(open_page):
    app = open_page("lab", PAIR)
    app.text_area[0].set_value(OUTAGE).run()
    labelled(app.select_slider, "Max attempts").set_value(2).run()
    assert labelled(app.metric, "Answered").value == "100%"
    press(press(visit(app, "chains"), "Remove sandbox/b"), "Save")
    assert labelled(visit(app, "lab").metric, "Answered").value == "0%"
    assert labelled(app.select_slider, "Max attempts").value == 2
    press(app, "Apply")
    chain = open_page.engine.settings.chains["default"]
    assert (chain.models, chain.retry.max_attempts) == (["sandbox/a"], 2)


def test_an_edit_stays_in_view_when_another_chain_is_chosen_or_its_own_is_removed(open_page):
    app = open_page("lab", PAIR.edited({("chains", "other"): {"models": ["sandbox/a"]}}))
    app.text_area[0].set_value(OUTAGE).run()
    labelled(app.select_slider, "Max attempts").set_value(2).run()
    labelled(app.selectbox, "Chain").set_value("other").run()
    assert labelled(app.select_slider, "Max attempts").value == 5
    assert not labelled(app.button, "Apply").disabled
    save_settings(Settings())
    open_page.engine.refresh()
    assert "Another save removed chain default" in said(app.run().warning)


@pytest.mark.parametrize("way_back", ["another page", "the scenarios", "Refresh"])
def test_now_stands_still_under_a_slider_and_is_read_again_on_return(open_page, way_back):
    save_settings(PAIR.edited({("chains", "default", "models"): ["sandbox/backup"]}))
    with Atlas() as atlas:
        atlas.text("default", "Hi")
    app = open_page("lab", since="1h")
    with Atlas() as atlas:
        atlas.text("default", "Hi")
    labelled(app.select_slider, "Max attempts").set_value(2).run()
    assert "1 request in" in said(app.caption)
    if way_back == "Refresh":
        press(app, "Refresh")
    elif way_back == "the scenarios":
        app.segmented_control[0].set_value("Scenario").run()
    else:
        visit(app, "budgets", "lab")
    app.segmented_control[0].set_value("Replay an incident").run()
    assert "2 requests in" in said(app.caption)


def test_models_whose_long_names_begin_alike_get_a_row_each(open_page):
    models = [f"sandbox/accounts/research/models/large-instruct-v{n}" for n in range(20)]
    app = open_page("lab", PAIR.edited({("chains", "default", "models"): models}))
    chart = json.loads(app.get("plotly_chart")[0].proto.spec)
    assert next(each["y"] for each in chart["data"] if each["name"] == "Closed") == models
    assert chart["layout"]["yaxis3"]["ticktext"][19] == "20. …ge-instruct-v19"


def test_a_span_that_ends_before_it_begins_is_refused(open_page):
    assert "before Until" in said(open_page("lab", since="1h", until="2h").error)
