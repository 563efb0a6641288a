"""The list of commands."""

from typing import Annotated

import typer

from atlas_core import __version__
from atlas_core.cli import ask, config, db, doctor, keys, log, serve, simulate, spend

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(serve.serve)
app.command()(ask.ask)
app.command()(doctor.doctor)
app.command()(simulate.simulate)
app.command()(spend.spend)
app.add_typer(config.app, name="config")
app.add_typer(keys.app, name="keys")
app.add_typer(log.app, name="log")
app.add_typer(db.app, name="db")


@app.callback(invoke_without_command=True)
def atlas(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Keep LLM agents working when providers and models fail. With no command, serve."""
    if version:
        print(f"atlas {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        serve.serve()
