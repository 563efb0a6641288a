"""`atlas simulate`: a scenario against a chain's settings, with thresholds for a team's CI."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from atlas_core.cli.terminal import database_service, printable, say
from atlas_core.common.model_name import ModelName

if TYPE_CHECKING:
    from atlas_core.simulation.report import Report
    from atlas_core.simulation.simulator import ChainConfig


def simulate(
    scenario: Annotated[str, typer.Argument(help="A shipped scenario's name, or a file.")],
    settings: Annotated[
        Path | None, typer.Option(help="A settings file, in place of the saved settings.")
    ] = None,
    chain: Annotated[
        str | None, typer.Option(help='By default "default", or the only one.')
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    min_answered: Annotated[
        float | None, typer.Option(min=0, max=1, help="Fail below this share, such as 0.99.")
    ] = None,
    max_p95: Annotated[float | None, typer.Option(min=0, help="Fail above these seconds.")] = None,
    max_attempts: Annotated[
        float | None, typer.Option(min=0, help="Fail above this many attempts per request.")
    ] = None,
) -> None:
    """Run a chain through a scenario on virtual time. It sends nothing and stores nothing."""
    from atlas_core.simulation import simulator
    from atlas_core.simulation.parameters import HEDGING, with_overrides
    from atlas_core.simulation.scenario import Scenario

    environment = Scenario.load(scenario)
    config = _config(settings, chain)
    report = simulator.simulate(config, environment, seed)
    without = None
    if config.settings.chain_for(config.chain).hedging.enabled:
        without = simulator.simulate(with_overrides(config, {HEDGING: False}), environment, seed)
    if as_json:
        about = {"scenario": scenario, "chain": config.chain, "seed": seed}
        print(
            json.dumps(
                about | _figures(report) | {"without_hedging": without and _figures(without)}
            )
        )
    else:
        entries = config.settings.chain_for(config.chain).models
        order = " → ".join(" + ".join(config.settings.members_of(entry)) for entry in entries)
        print(printable(f"{scenario}, on chain {config.chain}: {order}"))
        print(_table(report, without if report.extra.hedges or report.extra.probes else None))
    answered, attempts = report.share_answered, report.attempts_per_request
    misses = []
    if min_answered is not None and not answered >= min_answered:
        misses.append(f"{answered:.4f} of requests were answered, under {min_answered:g}.")
    if max_p95 is not None and not report.p95 <= max_p95:
        misses.append(f"The p95 wait is {report.p95:.2f} s, over {max_p95:g} s.")
    if max_attempts is not None and not attempts <= max_attempts:
        misses.append(f"A request took {attempts:.3f} attempts, over {max_attempts:g}.")
    if misses:
        say("\n".join(misses))
        raise typer.Exit(1)


def _config(file: Path | None, chain: str | None) -> "ChainConfig":
    from atlas_core.errors import ChainNotFoundError
    from atlas_core.providers.endpoint import resolve
    from atlas_core.providers.prices import model_facts
    from atlas_core.settings import Settings
    from atlas_core.simulation.simulator import ChainConfig

    settings = Settings.from_toml(file) if file else database_service().saved_settings()
    chain = chain or (next(iter(settings.chains)) if len(settings.chains) == 1 else "default")
    if chain not in settings.chains:
        raise ChainNotFoundError(chain, list(settings.chains))
    prices = {}
    for name in settings.models_of(chain):
        provider, model = ModelName.parse(name)
        table = settings.all_providers[provider]
        prices[name] = model_facts(resolve(provider, table, {}, {}), model, table.models.get(model))
    return ChainConfig(settings, chain, prices)


def _figures(report: "Report") -> dict[str, object]:
    counts = ("requests", "answered", "answered_by_first", "gave_up", "attempts", "failed_attempts")
    figures = {name: getattr(report, name) for name in (*counts, "p50", "p95", "p99", "recovery")}
    cost = None if report.cost is None else float(report.cost)
    queueing = report.queueing and report.queueing._asdict()
    rest = {"cost": cost, "answered_by_model": report.answered_by_model, "queueing": queueing}
    return figures | report.extra._asdict() | rest


def _table(report: "Report", without: "Report | None") -> str:
    """The run's figures, with a second column for the same run `without` hedging."""
    own = _cells(report)
    left = max(map(len, own)) + 2
    if without is None:
        return "\n".join(f"  {label:<{left}}{value}" for label, value in own.items())
    rows = [
        ("", "With hedging", "Without"),
        *zip(own, own.values(), _cells(without).values(), strict=True),
    ]
    width = max(len(row[1]) for row in rows) + 3
    return "\n".join(f"  {label:<{left}}{value:<{width}}{other}" for label, value, other in rows)


def _cells(report: "Report") -> dict[str, str]:
    extra, queue = report.extra, report.queueing
    assert queue
    first = "pool" if len(report.first_entry) > 1 else "model"
    shares = {
        printable(f"From {model}"): f"{answers:,} ({answers / max(1, report.requests):.1%})"
        for model, answers in report.answered_by_model.items()
    }
    return {
        "Answered": f"{report.answered:,} of {report.requests:,} ({report.share_answered:.1%})",
        f"By the first {first}": f"{report.answered_by_first:,}",
        **shares,
        "Queued (mean, longest)": f"{queue.requests:,} ({queue.mean:.1f} s, {queue.longest:.1f} s)",
        "Callers who gave up": f"{report.gave_up:,}",
        "Wait: p50, p95, p99": f"{report.p50:.1f} s, {report.p95:.1f} s, {report.p99:.1f} s",
        "Time to recover": "–" if report.recovery is None else f"{report.recovery:.0f} s",
        "Attempts per request": f"{report.attempts_per_request:.2f}",
        "Sent to a failing model": f"{report.failed_attempts:,}",
        "Hedges (won)": f"{extra.hedges:,} ({extra.hedges_won:,})",
        "Resumes (completed)": f"{extra.resumes:,} ({extra.resumes_completed:,})",
        "Probes": f"{extra.probes:,}",
        "Requests sent in all": f"{report.sent:,}",
        "Cost": "unpriced" if report.cost is None else f"${report.cost:,.4f}",
    }
