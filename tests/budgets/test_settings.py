import pytest

from atlas_core.budgets.caps import caps_for
from atlas_core.budgets.warnings import budget_warnings
from atlas_core.budgets.wording import dollars
from atlas_core.errors import SettingsError
from atlas_core.events import Scope
from atlas_core.settings import Settings

LAB = {
    "providers": {"lab": {"base_url": "http://127.0.0.1:1/v1"}, "ollama": {}},
    "chains": {"default": {"models": ["lab/new", "ollama/small"]}},
    "agents": {"local": {"chain": "ollama/small"}, "remote": {"chain": "lab/other"}},
}


def with_budget(**table):
    return Settings.from_dict({**LAB, "budgets": {"cap": {"period": "day", **table}}})


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({}, "needs usd, tokens or both"),
        ({"usd": -1.0}, "usd"),
        ({"usd": 1.0, "per": "run"}, "takes no period"),
        ({"usd": 1.0, "period": None}, "needs a period"),
        ({"usd": 1.0, "timezone": "Mars/Olympus"}, "is no time zone"),
        ({"usd": 1.0, "timezone": "Asia"}, "is no time zone"),
        ({"usd": 1.0, "only": ["ana"]}, "only"),
        ({"usd": 1.0, "when_spent": "cheap"}, "no chain named 'cheap'"),
    ],
)
def test_a_wrong_budget_is_refused_with_its_cause(table, cause):
    with pytest.raises(SettingsError, match=cause):
        with_budget(**table)


@pytest.mark.parametrize(
    ("table", "scope", "holders"),
    [
        ({"per": "key"}, Scope(key="app", user="anyone"), ["app"]),
        ({"per": "key"}, Scope(user="ana"), []),
        ({"per": "key", "only": ["other"]}, Scope(key="app"), []),
        ({"per": "agent"}, Scope(), []),
        ({"per": "user", "only": [""]}, Scope(), [""]),
        ({"per": "user"}, Scope(traffic="probe"), []),
        ({"per": "all"}, Scope(traffic="probe"), [""]),
    ],
)
def test_a_budget_applies_to_the_calls_of_its_holders(table, scope, holders):
    caps = caps_for(with_budget(usd=1.0, **table).budgets, scope)
    assert [cap.holder for cap in caps] == holders


@pytest.mark.parametrize(
    ("table", "beginnings"),
    [
        ({"usd": 1.0}, ["lab/new is unpriced", "lab/other is unpriced"]),
        ({"usd": 1.0, "per": "agent", "only": ["remote"]}, ["lab/other is unpriced"]),
        ({"usd": 1.0, "per": "agent", "only": ["local"]}, []),
        ({"tokens": 5000}, []),
        ({"tokens": 500}, ["Budget cap refuses every call that sets no output limit"]),
        ({"tokens": 5000, "per": "agent", "only": ["gone"]}, ["Budget cap is for agent 'gone'"]),
    ],
)
def test_warnings_name_what_will_not_work(table, beginnings):
    for warning, beginning in zip(budget_warnings(with_budget(**table)), beginnings, strict=True):
        assert warning.startswith(beginning)


@pytest.mark.parametrize(
    ("nanos", "text"),
    [(0, "$0.00"), (1, "$0.000000001"), (2_800_000, "$0.0028"), (1234 * 10**9, "$1,234.00")],
)
def test_a_small_amount_never_reads_as_nothing(nanos, text):
    assert dollars(nanos) == text
