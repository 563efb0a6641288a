"""`atlas keys`: the keys that the gateway accepts."""

import os
import re
import time
from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from atlas_core.cli.terminal import open_service, printable, say
from atlas_core.common.durations import DAY, HOUR, MINUTE
from atlas_core.errors import SettingsError

app = typer.Typer(help="Create, list and revoke gateway keys.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(metavar="NAME", help="The key's name in budgets and the log.")]

_UNITS = {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}


@app.command()
def create(
    name: Name,
    chain: Annotated[
        list[str] | None, typer.Option(help="Allow only this chain. May be repeated.")
    ] = None,
    agent: Annotated[
        list[str] | None, typer.Option(help="Let it run this agent too. May be repeated.")
    ] = None,
    usd: Annotated[float | None, typer.Option(help="A budget in dollars.")] = None,
    tokens: Annotated[int | None, typer.Option(help="A budget in tokens.")] = None,
    period: Annotated[
        Literal["hour", "day", "month"] | None,
        typer.Option(help="When the budget resets, in UTC.  [default: day]"),
    ] = None,
    rpm: Annotated[int | None, typer.Option(help="Requests in any minute.")] = None,
    tpm: Annotated[int | None, typer.Option(help="Tokens in any minute.")] = None,
    expires: Annotated[
        str | None, typer.Option(metavar="TIME", help="How long it works, such as 12h or 90d.")
    ] = None,
    from_env: Annotated[
        str | None,
        typer.Option(metavar="VAR", help="A variable with a secret that clients have already."),
    ] = None,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    from atlas_core.services.gateway_keys import GatewayKeyService

    budget = {"usd": usd, "tokens": tokens, "period": period or "day"}
    capped = (usd, tokens, period) != (None, None, None)
    lifetime = None if expires is None else _seconds(expires)
    secret = None if from_env is None else _secret_in(from_env)
    with open_service(GatewayKeyService) as service:
        key = service.create(
            name,
            chains=chain or (),
            agents=agent or (),
            budget=budget if capped else None,
            rpm=rpm,
            tpm=tpm,
            lifetime=lifetime,
            secret=secret,
        )
        [warnings] = [each.warnings for each in service.all() if each.key.name == name]
    state = "created" if warnings else "ready"
    if secret:
        say(f"Key {name} is {state}. Clients go on sending the secret that they have.")
    else:
        print(key)
        say(f"Key {name} is {state}. Keep it now: it cannot be shown again.")
    for warning in warnings:
        say(warning)


@app.command("list")
def list_keys() -> None:
    """Show each key's name, limits and state, but never the key."""
    from atlas_core.services.gateway_keys import GatewayKeyService

    with open_service(GatewayKeyService) as service:
        keys = service.all()
    if not keys:
        say("There is no key yet. Make one with: atlas keys create NAME")
        return
    heads = ("NAME", "STATE", "ENDS IN", "CHAINS", "AGENTS", "BUDGET", "RATE", "EXPIRES", "CREATED")
    rows = [(*heads, "LAST USED")]
    rows += [
        (
            key.name,
            key.state(time.time()),
            key.ending,
            ", ".join(key.chains) or "all",
            ", ".join(key.agents) or "none",
            budgets or "none",
            key.rates or "any",
            _moment(key.expires) if key.expires else "never",
            f"{_moment(key.created)} by {key.author}",
            _moment(last_used) if last_used else "never",
        )
        for key, budgets, _, last_used, *_ in keys
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(printable("  ".join(map(str.ljust, row, widths)).rstrip()))


@app.command()
def revoke(name: Name) -> None:
    """Stop a key from working, in every process within 2 seconds."""
    from atlas_core.services.gateway_keys import GatewayKeyService

    with open_service(GatewayKeyService) as service:
        service.revoke(name)
    print(f"Key {name} is revoked.")


def _moment(unix_time: float) -> str:
    return f"{datetime.fromtimestamp(unix_time, UTC):%Y-%m-%d %H:%M} UTC"


def _seconds(text: str) -> int:
    found = re.fullmatch(r"([0-9]{1,12}) ?([smhdwy])", text.strip())
    if not found:
        raise SettingsError("--expires takes a number and one of s, m, h, d, w or y, such as 90d.")
    return int(found[1]) * _UNITS[found[2]]


def _secret_in(variable: str) -> str:
    if secret := os.environ.get(variable, "").strip():
        return secret
    # After `--from-env $KEY` this is the secret itself, which must not be repeated.
    named = f" {variable}" if re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]{1,16})*", variable) else ""
    raise SettingsError(f"The variable{named} is not set. --from-env takes its name, with no $.")
