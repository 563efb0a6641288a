"""Searches a folder's files. It runs as a program, on the standard library alone.

A regular expression can take for ever while it holds the interpreter's lock, and only a process
can be stopped in the middle of one.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

MOST_MATCHES = 100
LARGEST_FILE = 10 * 1024 * 1024

_LINE_CHARACTERS = 160
_SKIPPED_FOLDERS = {".git", ".venv", "__pycache__", "node_modules"}


def files_under(folder: Path, root: Path) -> Iterator[Path]:
    """Regular files, in a steady order. A link counts only if it leads to a file inside `root`."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - _SKIPPED_FOLDERS)
        for name in sorted(names):
            path = Path(parent, name)
            if os.path.isfile(path) and path.resolve().is_relative_to(root):  # noqa: PTH113
                yield path


def _matches(expression: re.Pattern[str], root: Path) -> Iterator[str]:
    for path in files_under(root, root):
        name = path.relative_to(root).as_posix()
        try:
            if path.stat().st_size > LARGEST_FILE:
                yield f"[{name} was not searched: it is too large.]"
                continue
            text = path.read_text(encoding="utf-8", errors="replace")
        except OSError as error:
            yield f"[{name} was not searched: {error.strerror}.]"
            continue
        if "\0" in text:
            continue
        for number, line in enumerate(text.split("\n"), 1):
            if found := expression.search(line):
                start = max(0, min(found.start() - 40, len(line) - _LINE_CHARACTERS))
                yield f"{name}:{number}: {line[start : start + _LINE_CHARACTERS].strip()}"


def _main(pattern: str) -> None:
    note = ""
    try:
        expression = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        note = f"[Searched as plain text, since it is an invalid regular expression: {error}.]\n"
        expression = re.compile(re.escape(pattern))
    lines = list(islice(_matches(expression, Path.cwd()), MOST_MATCHES + 1))
    if len(lines) > MOST_MATCHES:
        lines[-1] = f"[Only the first {MOST_MATCHES} matches are shown. Narrow the pattern.]"
    sys.stdout.buffer.write((note + ("\n".join(lines) or "No matches.")).encode(errors="replace"))


if __name__ == "__main__":
    _main(json.loads(sys.argv[1]))
