import re
from contextlib import suppress
from html import unescape

from sqlalchemy import text

from atlas_core import Atlas, errors
from atlas_core.providers.scripted import Fail
from tests.support.provider import chain_settings
from tests.support.services import configure, operate


def words(app):
    assert not app.exception
    kinds = (app.markdown, app.caption, app.subheader, app.warning, app.error)
    drawn = [each.value for kind in kinds for each in kind]
    drawn += [unescape(re.sub("<[^>]+>", "", each.proto.body)) for each in app.get("html")]
    return " ".join(drawn).replace("\\", "")


def rows(app):
    return [each.key.removeprefix("details ") for each in app.button if "Details" in each.label]


def figures(app):
    return {metric.label: metric.value.replace("\\", "") for metric in app.metric}


def send(settings, times=1, target="default"):
    with Atlas(settings) as atlas:
        for _ in range(times):
            with suppress(errors.ProviderError):
                atlas.text(target, "Hello")


def test_a_newcomer_sees_the_sandbox_s_traffic_labelled_and_no_real_figure(open_page):
    send(None)
    app = open_page("health")
    assert "Sandbox traffic only" in words(app) and "None of 1 request failed" in words(app)

    app = open_page("health", traffic="Real")
    assert "No real provider yet" in words(app) and "Healthy" not in words(app)
    assert figures(app)["Requests failed"] == "–"


def test_the_six_questions_are_answered_in_order(open_page, serve_provider):
    settings = chain_settings(serve_provider(Fail("overloaded")), serve_provider("Hi"))
    send(settings, 10)
    app = open_page("health", settings)
    assert [each.value for each in app.subheader] == [
        "Users",
        "Causes",
        "Backups",
        "Requests",
        "Recovery",
    ]
    for answer in (
        "Requests are answered, but 1 model has problems",
        "None of 10 requests failed, thanks to retries and fallbacks.",
        "All failures come from a provider that is down, slow or out of reach, most often at a/",
        "No backup is left for chain default.",
        "a/model is still out.",
    ):
        assert answer in words(app)
    shown = figures(app)
    assert (shown["Requests failed"], shown["Attempts failed"]) == ("0%", "33.3%")
    assert (shown["Saved"], shown["Spend"]) == ("10", "unpriced")


def test_the_worst_model_comes_first_and_its_name_stays_text(open_page, serve_provider):
    a, b = serve_provider("Hi"), serve_provider("Hi")
    c = serve_provider(Fail("auth"), models=("<b>model</b> of a long name",))
    settings = chain_settings(a, b, c)
    for model in settings.models_of("default")[1:]:
        send(settings, target=model)
    app = open_page("health", settings)
    assert rows(app) == ["c/<b>model</b> of a long name", "b/model", "a/model"]
    assert "Breaker openc/<b>model</b> of a long nameKey rejected" in words(app)


def test_a_drain_warns_when_the_other_model_s_breaker_is_open(open_page, serve_provider):
    settings = chain_settings(serve_provider("Hi"), serve_provider(Fail("auth")))
    app = open_page("health", settings)
    assert not app.button(key="details a/model").click().run().warning
    send(settings, target="b/model")
    app.button(key="details a/model").click().run()
    assert "no model for chain default, so those calls will fail. b/model: breaker" in words(app)


def test_a_chain_with_every_model_drained_is_the_verdict(open_page, serve_provider):
    settings = chain_settings(serve_provider("Hi"))
    send(settings)
    app = open_page("health", settings)
    assert "Requests are answered" in words(app)
    operate(open_page.engine).drain("a", reason="Moving", seconds=600)
    assert "No model can answer for chain default" in words(app.run())


def test_the_probes_schedule_opens_after_the_settings_have_changed(open_page, serve_provider):
    settings = chain_settings(serve_provider("Hi"))
    app = open_page("health", settings)
    for _ in range(2):
        next(button for button in app.button if button.label == "Change").click().run()
        assert "Each probe is paid for" in words(app)
        configure(open_page.engine, "bo").save(settings, base=None)


def test_while_the_database_fails_the_last_figures_stay_with_their_age(open_page, serve_provider):
    settings = chain_settings(serve_provider("Hi"))
    send(settings)
    app = open_page("health", settings)
    with open_page.engine.db.write() as connection:
        connection.execute(text("ALTER TABLE atlas_log_counts RENAME TO elsewhere"))
    app.run()
    assert "These figures are from" in words(app) and "None of 1 request failed" in words(app)
    assert "The present state is unknown" in words(app)


def test_a_backup_whose_limit_is_too_low_does_not_hold(open_page, serve_provider):
    settings = chain_settings(serve_provider("Hi"), serve_provider("Hi"))
    send(settings, 6)
    app = open_page("health", settings.edited({("providers", "b", "rpm"): 2}))
    assert "The backups' limits are too low for the traffic of chain default" in words(app)
    assert "b would be at 2 of 2 requests a minute" in words(app)
    app.button(key="details b/model").click().run()
    assert [bar.proto.text for bar in app.get("progress")] == [
        ":gray[Using 0 of 2 requests a minute]"
    ]
