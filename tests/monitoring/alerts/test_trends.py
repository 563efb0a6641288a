from contextlib import suppress

from atlas_core import Settings, errors
from atlas_core.messages import Usage
from atlas_core.providers.scripted import Call, Fail, Say
from tests.support.app import save_settings
from tests.support.provider import chain_settings

REFUSED = Fail("invalid_request")
DAILY = {"daily": {"per": "user", "period": "month", "tokens": 10_000}}


def titles(alerts):
    return sorted(alert.title for alert in alerts)


def test_the_error_rate_fires_above_its_threshold_given_enough_requests(
    start, serve_provider, location
):
    a = serve_provider(REFUSED, *["Hi"] * 19, REFUSED)
    server = start(chain_settings(a))
    server.send(19)
    assert server.firing() == []
    server.send()
    assert server.firing() == []  # Exactly 5%.
    server.send()
    (alert,) = server.firing()
    assert alert.detail == "2 of 21 requests failed in five minutes (9.5%): 2 invalid request."
    a.script("Hi")
    server.send()
    assert server.firing_after_calm(later=301) == []


def test_thresholds_come_from_the_settings(start, serve_provider):
    alerts = {"error_rate": 0.5, "min_requests": 2, "user_errors_per_hour": 1}
    server = start(chain_settings(serve_provider("Hi", REFUSED), alerts=alerts))
    server.send(2, user="ana")
    assert server.firing() == []
    server.send(user="ana")
    assert titles(server.firing()) == [
        "The error rate is above 50%",
        "User ana keeps hitting errors",
    ]


def test_one_user_s_errors_fire_for_that_user_alone(start, serve_provider, location):
    server = start(chain_settings(serve_provider(REFUSED)))
    server.send(6, user="ana")
    server.send(5, user="bo")
    server.send(6)
    (alert,) = server.firing()
    assert (alert.subject, alert.log["user"]) == ("ana", "ana")
    assert server.firing_after_calm(later=3601) == []


def test_many_users_errors_do_not_page_for_each(start, serve_provider):
    alerts = {"user_errors_per_hour": 1, "off": ["error_rate"]}
    server = start(chain_settings(serve_provider(REFUSED), alerts=alerts))
    for number in range(12):
        server.send(2, user=f"user{number}")
    firing = server.firing()
    (common,) = [alert for alert in firing if "in more cases" in alert.title]
    assert len(firing) == 6 and common.detail.startswith("7 more") and "user" not in common.log
    server.send(2, user="late")
    assert titles(server.firing_after_calm()) == titles(firing)
    (incident,) = server.alerts.open_incidents()
    assert any(alert.detail.startswith("8 more") for alert in incident.alerts)
    assert server.firing_after_calm(later=3601) == []


def test_a_rule_that_is_turned_off_ends_its_alerts(start, serve_provider):
    a = serve_provider(REFUSED)
    server = start(chain_settings(a))
    server.send(6, user="ana")
    assert server.firing()
    save_settings(chain_settings(a, alerts={"off": ["user_errors"]}))
    assert server.firing() == []


def test_loops_fire_from_the_second_run_that_loops(start, serve_provider):
    agents = {"helper": {"chain": "default", "tools": ["calculator"]}}
    a = serve_provider(Call("calculator", {"expression": "1+1"}))
    server = start(chain_settings(a, agents=agents))
    seen = []
    for _ in range(2):
        with suppress(errors.LoopDetectedError):
            server.agent("helper").run("Add")
        seen.append([alert.detail for alert in server.firing()])
    assert seen == [[], ["Loop detection fired in 2 runs within an hour. Agents: helper."]]


def test_models_that_repeat_themselves_count_as_loops(start, serve_provider):
    server = start(chain_settings(serve_provider("again " * 400), serve_provider("Hi")))
    server.send(2)
    assert titles(server.firing()) == ["Models keep going round in loops"]


def test_a_budget_warns_then_fires_and_resolves_when_it_is_raised(start, serve_provider):
    a = serve_provider(Say("Hi", usage=Usage(8000, 100)))
    server = start(chain_settings(a, budgets=DAILY))
    server.send(user="ana", max_output_tokens=100)
    assert titles(server.firing()) == ["Budget daily for ana is running low"]

    server.send(25, user="ana", max_output_tokens=5000)
    both = ["Budget daily for ana is running low", "Budget daily for ana is spent"]
    assert titles(server.firing_after_calm()) == both

    save_settings(chain_settings(a, budgets={"daily": DAILY["daily"] | {"tokens": 100_000}}))
    assert server.firing_after_calm() == []


def test_a_budget_that_is_removed_resolves(start, serve_provider):
    a = serve_provider(Say("Hi", usage=Usage(8000, 100)))
    server = start(chain_settings(a, budgets=DAILY))
    server.send(user="ana", max_output_tokens=100)
    assert server.firing()
    save_settings(chain_settings(a))
    assert server.firing_after_calm() == []


def test_a_budget_in_another_process_s_own_settings_fires_too(start, serve_provider):
    server = start(Settings())
    a = serve_provider(Say("Hi", usage=Usage(8000, 100)))
    script = start(own=chain_settings(a, budgets=DAILY))
    script.send(user="ana", max_output_tokens=100)
    assert titles(server.firing()) == ["Budget daily for ana is running low"]
    script.send(user="ana", max_output_tokens=5000)
    assert titles(server.firing("budget_spent")) == ["Budget daily for ana is spent"]


def test_a_budget_per_run_has_one_alert_for_all_runs(start, serve_provider):
    budgets = {"each": {"per": "run", "tokens": 100}}
    server = start(chain_settings(serve_provider("Hi"), budgets=budgets))
    server.send(3, max_output_tokens=5000)
    assert titles(server.firing()) == ["Budget each is spent"]
