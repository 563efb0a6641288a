"""`atlas keys`: the keys that the gateway accepts."""

from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from atlas_core.cli.terminal import author, open_engine, printable, say

app = typer.Typer(help="Create, list and revoke gateway keys.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(metavar="NAME", help="The key's name in budgets and the log.")]


@app.command()
def create(
    name: Name,
    chain: Annotated[
        list[str] | None, typer.Option(help="Allow only this chain. May be repeated.")
    ] = None,
    usd: Annotated[float | None, typer.Option(help="A budget in dollars.")] = None,
    tokens: Annotated[int | None, typer.Option(help="A budget in tokens.")] = None,
    period: Annotated[
        Literal["hour", "day", "month"] | None,
        typer.Option(help="When the budget resets, in UTC.  [default: day]"),
    ] = None,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    from atlas_core.store.gateway_issuing import issue_key

    budget = {"usd": usd, "tokens": tokens, "period": period or "day"}
    capped = (usd, tokens, period) != (None, None, None)
    with open_engine() as engine:
        key = issue_key(
            engine.db, name, chains=chain or (), budget=budget if capped else None, author=author()
        )
    print(key)
    say(f"Key {name} is ready. Keep it now: it cannot be shown again.")


@app.command("list")
def list_keys() -> None:
    """Show each key's name, limits and state, but never the key."""
    from atlas_core.store.gateway_issuing import describe_budgets
    from atlas_core.store.gateway_keys import GatewayKeys

    with open_engine() as engine:
        keys, settings = GatewayKeys(engine.db).all(), engine.settings
    if not keys:
        say("There is no key yet. Make one with: atlas keys create NAME")
        return
    rows = [("NAME", "STATE", "ENDS IN", "CHAINS", "BUDGET", "CREATED")]
    rows += [
        (
            key.name,
            "revoked" if key.revoked else "active",
            key.ending,
            ", ".join(key.chains) or "all",
            describe_budgets(settings, key.name) or "none",
            f"{datetime.fromtimestamp(key.created, UTC):%Y-%m-%d %H:%M} UTC by {key.author}",
        )
        for key in keys
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(printable("  ".join(map(str.ljust, row, widths)).rstrip()))


@app.command()
def revoke(name: Name) -> None:
    """Stop a key from working, in every process within 2 seconds."""
    from atlas_core.store.gateway_keys import GatewayKeys

    with open_engine() as engine:
        GatewayKeys(engine.db).revoke(name, author=author())
    print(f"Key {name} is revoked.")
