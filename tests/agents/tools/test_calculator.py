from datetime import UTC, datetime, timedelta

import pytest

from atlas_core.agents.tools import ToolError
from atlas_core.agents.tools.builtin.calculator import calculator
from atlas_core.agents.tools.builtin.clock import current_time


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("12.5 * (3 + 4) ** 2", "612.5"),
        ("0.1 + 0.2", "0.3"),
        (" 2^3 × 2 − 1", "15"),
        ("2 ** 100", str(2**100)),
        ("2 ** -2 + -7 // 2 + 7 % 4", "-0.75"),
        ("round(sqrt(2) * pi, 2) + max(1, 2)", "6.44"),
        ("factorial(20)", "2432902008176640000"),
    ],
)
def test_the_calculator_calculates(expression, value):
    assert calculator(expression) == value


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("9 ** 9 ** 9 ** 9", "too large"),
        ("10 ** 999 * 10 ** 999", "too large"),
        ("factorial(10 ** 9)", "too large"),
        ("round(5, -10 ** 9)", "too large"),
        ("1e308 * 10", "too large"),
        ("-" * 999 + "1", "nests too deeply"),
        ("1 / 0", "divides by zero"),
        ("(-8) ** 0.5", "has no value"),
        ("sqrt(1, 2)", "has no value"),
        ("1 << 10 ** 9", "Use numbers"),
        ("'a' * 10 ** 9", "Use numbers"),
        ("open('notes')", "Use numbers"),
        ("(1).real", "Use numbers"),
        ("1,000 + 1", "Use numbers"),
    ],
)
def test_the_calculator_refuses_with_the_cause(expression, cause):
    with pytest.raises(ToolError, match=cause):
        calculator(expression)


def test_the_time_is_told_in_the_zone_asked_for():
    before = datetime.now(UTC).replace(microsecond=0)
    told = datetime.fromisoformat(current_time("Asia/Tokyo").split()[1])
    assert told.utcoffset() == timedelta(hours=9)
    assert before <= told <= datetime.now(UTC)
    with pytest.raises(ToolError, match="no time zone"):
        current_time("../Mars")
