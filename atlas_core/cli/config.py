"""`atlas config`: the settings as a file."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from atlas_core.cli.terminal import author, open_engine, printable, say
from atlas_core.errors import SettingsError

if TYPE_CHECKING:
    from atlas_core.settings import Settings

app = typer.Typer(help="Check, apply and export the settings as a TOML file.", no_args_is_help=True)
File = Annotated[Path, typer.Argument(metavar="FILE", help="A settings file.")]


@app.command()
def check(file: File) -> None:
    """Say whether a file is valid. Nothing is saved."""
    _read(file)
    print(printable(f"{file} is valid."))


@app.command()
def apply(
    file: File,
    note: Annotated[str | None, typer.Option(help="Why, for the history.")] = None,
) -> None:
    """Replace the settings with a file's, as a new revision."""
    from atlas_core.settings import difference
    from atlas_core.store.gateway_issuing import keeping_key_budgets

    given = _read(file)
    if not given.to_dict():  # What a failed export leaves behind.
        raise SettingsError(
            f"{file} holds no settings, and would erase them all. Nothing was saved."
        )
    with open_engine() as engine:
        before = engine.settings
        settings = keeping_key_budgets(engine.db, given, before)
        revision = engine.save_settings(
            settings, author=author(), base=None, note=note or f"Apply {file.name}", from_file=True
        )
    for change in difference(before, settings):
        old, new = (_shown(value, change.default) for value in (change.before, change.after))
        print(printable(f"{change.key}: {old} -> {new}"))
    for name in sorted(settings.budgets.keys() - given.budgets.keys()):
        print(printable(f"budgets.{name}: kept, since its gateway key is active"))
    print(f"Saved as revision {revision.number}.")


@app.command()
def export() -> None:
    """Print the settings in force. They hold no key."""
    with open_engine() as engine:
        # TOML is UTF-8, whatever the terminal's encoding is.
        sys.stdout.buffer.write(engine.settings.to_toml().encode())


def _read(file: Path) -> "Settings":
    from atlas_core.budgets.warnings import budget_warnings
    from atlas_core.settings import Settings

    settings = Settings.from_toml(file)
    for warning in budget_warnings(settings):
        say(f"Warning: {warning}")
    return settings


def _shown(value: object, default: object) -> str:
    if value is None and isinstance(default, int | float):
        return f"{default} by default"
    return "not set" if value is None else repr(value)
