"""`atlas spend`: a month's spend, for a spreadsheet."""

import sys
import time
from typing import Annotated, Literal

import typer

from atlas_core.cli.terminal import database_service, say


def spend(
    month: Annotated[
        str | None, typer.Option(help="A calendar month in UTC, as 2027-03. By default, this one.")
    ] = None,
    by: Annotated[
        Literal["key", "user", "agent", "model"], typer.Option(help="What each line is for.")
    ] = "model",
) -> None:
    """Print a month's spend as CSV, the highest cost first. The sandbox's is left out."""
    from atlas_core.budgets.spend import SpendPeriod

    period = SpendPeriod.month_at(time.time()) if month is None else SpendPeriod.parse_month(month)
    content, caveat = database_service().export_spend(period, by)
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()
    if caveat:
        say(caveat)
