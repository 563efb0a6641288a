"""`atlas db`: backing the database up, and moving it."""

from pathlib import Path
from typing import Annotated

import typer

from atlas_core.cli.terminal import database_service, printable, say

app = typer.Typer(help="Back the database up, or move it to PostgreSQL.", no_args_is_help=True)


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The new file to write.")],
) -> None:
    """Copy the SQLite database to a file, while Atlas goes on running."""
    database_service().back_up(file)
    print(printable(f"Backed the database up to {file}."))
    say("Stored provider keys are encrypted. Keep the secret key too, in another place.")


@app.command()
def copy(
    target: Annotated[
        str | None,
        typer.Argument(metavar="[TARGET]", help="An empty database; else ATLAS_DATABASE_URL."),
    ] = None,
    source: Annotated[
        str | None, typer.Option("--from", help="Its URL; else SQLite in ATLAS_HOME.")
    ] = None,
) -> None:
    """Copy everything to an empty database. Stop Atlas first, or its later changes stay behind."""
    copied = database_service().copy(source=source, target=target)
    print(printable(f"Copied {copied.rows:,} rows from {copied.source} to {copied.target}."))
    print("Start Atlas with that URL in ATLAS_DATABASE_URL, and the same ATLAS_SECRET_KEY.")


@app.command("forget-keys")
def forget_keys(
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete the stored provider keys and alert destinations, to replace a lost secret key."""

    def confirm(database: str) -> None:
        if not yes:
            typer.confirm(
                f"Delete every provider key and alert destination in {database}?", abort=True
            )

    removed = database_service().forget_provider_keys(confirm)
    print(f"Keys deleted: {removed}. Enter them again on the Providers and Alerts pages.")
