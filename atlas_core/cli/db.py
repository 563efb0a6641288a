"""`atlas db`: backing the database up, and moving it."""

from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from atlas_core.cli.terminal import author, printable, say
from atlas_core.errors import StorageError

if TYPE_CHECKING:
    from atlas_core.store.database import Database
    from atlas_core.store.location import Location

app = typer.Typer(help="Back the database up, or move it to PostgreSQL.", no_args_is_help=True)


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The new file to write.")],
) -> None:
    """Copy the SQLite database to a file, while Atlas goes on running."""
    from atlas_core.store.location import Location
    from atlas_core.store.transfer import back_up

    back_up(Location.from_env(), file)
    print(printable(f"Backed the database up to {file}."))
    say("Stored provider keys are encrypted. Keep the secret key too, in another place.")


@app.command()
def copy(
    target: Annotated[
        str | None,
        typer.Argument(metavar="[TARGET]", help="An empty database; else ATLAS_DATABASE_URL."),
    ] = None,
    source: Annotated[
        str | None, typer.Option("--from", help="Its address; else SQLite in ATLAS_HOME.")
    ] = None,
) -> None:
    """Copy everything to an empty database. Stop Atlas first, or its later changes stay behind."""
    from atlas_core.store import transfer
    from atlas_core.store.database import Database
    from atlas_core.store.location import Location

    here = Location.from_env()
    target = target or here.url
    if target is None:
        raise StorageError("Name the database to copy to, as postgresql://USER@HOST/NAME.")
    source = source or (here.url if here.url != target else None)
    with (
        closing(_open_source(replace(here, url=source))) as old,
        closing(Database(replace(here, url=target))) as new,
    ):
        copied = transfer.copy(old, new)
    print(printable(f"Copied {sum(copied.values()):,} rows from {old.name} to {new.name}."))
    print("Start Atlas with that address in ATLAS_DATABASE_URL, and the same ATLAS_SECRET_KEY.")


@app.command("forget-keys")
def forget_keys(
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete the stored provider keys, so that a lost secret key can be replaced."""
    from atlas_core.store.database import Database
    from atlas_core.store.keys import ProviderKeys
    from atlas_core.store.location import Location

    with closing(Database(Location.from_env(), verify_key=False)) as db:
        if not yes:
            typer.confirm(f"Delete every provider key stored in {db.name}?", abort=True)
        removed = ProviderKeys(db).forget_all(author=author())
    print(f"Keys deleted: {removed}. Enter them again on the Providers page.")


def _open_source(location: "Location") -> "Database":
    from atlas_core.store.cipher import WrongSecretKeyError
    from atlas_core.store.database import Database
    from atlas_core.store.transfer import sqlite_file

    if sqlite_file(location):
        with suppress(WrongSecretKeyError):
            return Database(location)
        # ATLAS_SECRET_KEY is set for PostgreSQL, while the file's keys are under secret.key.
        location = replace(location, secret_key=None)
    return Database(location)
