"""What the budgets' tests share: a clock set to a date, round prices, and a look at a meter."""

import time
from datetime import datetime

from atlas_core.budgets.caps import Cap
from atlas_core.budgets.usage import allowance
from atlas_core.messages import Usage
from atlas_core.providers.scripted import Say
from atlas_core.testing.clock import SkippingClock

#: Input is free and an output token is a tenth of a cent, so 300 tokens reserve and cost $0.30.
PRICES = {"input_price": 0.0, "output_price": 1000.0}


def clock_at(moment="2027-03-10T12:00:00Z"):
    clock = SkippingClock()
    move(clock, moment)
    return clock


def move(clock, moment):
    clock.advance(datetime.fromisoformat(moment).timestamp() - clock.now())


def midday_zone():
    """A zone in which it is about noon, so that no day ends in a test on the real clock."""
    return f"Etc/GMT{time.gmtime().tm_hour - 12:+d}"


def daily(**table):
    return {"period": "day", "timezone": midday_zone(), **table}


def costing(tokens, text="Hello", **options):
    return Say(text, usage=Usage(10, tokens), **options)


def allowance_of(engine, name, holder="", **options):
    cap = Cap(name, engine.settings.budgets[name], holder)
    return allowance(engine.db, cap, engine.clock.now(), **options)
