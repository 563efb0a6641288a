"""What commands share: a safe way to the terminal, the engine, and the name of who acts."""

import getpass
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from atlas_core.engine import Engine

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """`text` with no control character for a terminal to obey, but line breaks and tabs."""
    return _CONTROL.sub("", text)


def say(message: str) -> None:
    """Tell the person at the terminal, on standard error, apart from the command's result."""
    print(printable(message), file=sys.stderr)


def author() -> str:
    """Who runs the command, for the history and the audit trail."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        return "command line"


@contextmanager
def open_engine() -> Iterator["Engine"]:
    from atlas_core.engine import Engine

    engine = Engine()
    try:
        yield engine
    finally:
        engine.close()
