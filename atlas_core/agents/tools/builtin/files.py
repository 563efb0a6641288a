"""Lists, reads, searches and writes the workspace's files, and no others."""

import difflib
import json
import os
import stat
import uuid
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated

from pydantic import Field

from atlas_core.agents.tools.builtin import search
from atlas_core.agents.tools.builtin.process import run_python
from atlas_core.agents.tools.context import ToolContext
from atlas_core.agents.tools.failures import ToolError
from atlas_core.agents.tools.function import tool
from atlas_core.agents.tools.workspace import confine
from atlas_core.common import limits

SEARCH_SECONDS = 5
MOST_FILES = 300

_PAGE_CHARACTERS = 16_000
# Comparing takes time by the square of this.
_COMPARED_LINES = 2_000

PathText = Annotated[str, Field(max_length=1_024, description="Relative to the workspace.")]


def _inside(context: ToolContext, path: str) -> None:
    confine(context.workspace, path)


@tool(check=_inside, parallel=True)
def list_files(context: ToolContext, path: PathText = ".") -> str:
    """List the files in the workspace, or in one of its folders."""
    root, folder = confine(context.workspace, "."), confine(context.workspace, path)
    if not folder.is_dir():
        raise ToolError(f"There is no folder {path!r}.")
    files = islice(search.files_under(folder, root), MOST_FILES + 1)
    names = [file.relative_to(root).as_posix() for file in files]
    if len(names) > MOST_FILES:
        names[-1] = f"[Only the first {MOST_FILES} files are shown. List one folder.]"
    return "\n".join(names) or "There are no files."


@tool(check=_inside, parallel=True)
def read_file(
    context: ToolContext, path: PathText, start_line: Annotated[int, Field(ge=1)] = 1
) -> str:
    """Read a text file in the workspace. A long one comes in parts."""
    file = confine(context.workspace, path)
    if not file.is_file():
        raise ToolError(f"There is no file {path!r}.")
    if file.stat().st_size > search.LARGEST_FILE:
        raise ToolError(f"{path!r} is over the limit of {search.LARGEST_FILE // limits.MIB} MiB.")
    root = confine(context.workspace, ".")
    with search.pinned(file, root) as place, search.open_in(*place) as stream:
        text = "".join(islice(stream, min(start_line - 1, search.LARGEST_FILE), None))
    if "\0" in text:
        raise ToolError(f"{path!r} is not a UTF-8 text file.")
    if len(text) <= _PAGE_CHARACTERS:
        return text or f"[{path} has no text from line {start_line} on.]"
    page = text[: text.rfind("\n", 0, _PAGE_CHARACTERS) + 1] or f"{text[:_PAGE_CHARACTERS]}…\n"
    following = start_line + page.count("\n")
    return f"{page}[Truncated: the file goes on. Read the rest with start_line={following}.]"


@tool(
    approval="Approving creates this file in the workspace, or replaces all that is in it.",
    changes_state=True,
    check=_inside,
)
def write_file(
    context: ToolContext, path: PathText, content: Annotated[str, Field(max_length=1_000_000)]
) -> str:
    """Create a text file in the workspace, or replace its whole content."""
    file = confine(context.workspace, path)
    if file.is_dir():
        raise ToolError(f"{path!r} is a folder.")
    with search.pinned(file, confine(context.workspace, "."), create=True) as (folder, name):
        _replace(folder, name, content)
    return f"Wrote {len(content):,} characters to {path}."


def overwritten(context: ToolContext, path: str, content: str) -> str | None:
    """What `write_file` would change in a file that exists, as a diff; None for a new file."""
    file, root = confine(context.workspace, path), confine(context.workspace, ".")
    if not file.is_file():
        return None
    with search.pinned(file, root) as place, search.open_in(*place) as stream:
        old = stream.read(search.LARGEST_FILE)
    before, after = old.splitlines(), content.splitlines()
    if "\0" in old or max(len(before), len(after)) > _COMPARED_LINES:
        return f"All of its {file.stat().st_size:,} bytes are replaced."
    lines = difflib.unified_diff(before, after, "now", "after approving", lineterm="")
    return "\n".join(lines) or "No line changes."


def _replace(folder: int | None, name: str, content: str) -> None:
    """Write the file atomically, so that a full disk leaves the old content as it was."""
    draft = str(Path(name).with_name(f".{uuid.uuid4().hex}.draft"))
    try:
        with search.open_in(folder, draft, "x") as stream:
            stream.write(content)
            with suppress(FileNotFoundError):
                old = os.stat(name, dir_fd=folder, follow_symlinks=False)
                if os.chmod in os.supports_fd:
                    os.chmod(stream.fileno(), stat.S_IMODE(old.st_mode))  # noqa: PTH101
        os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=folder)


@tool(parallel=True)
async def search_code(
    context: ToolContext, pattern: Annotated[str, Field(min_length=1, max_length=1_000)]
) -> str:
    """Find the lines in the workspace's files that match a regular expression."""
    program = ("-I", "-S", "-W", "ignore", "-X", "utf8", search.__file__, json.dumps(pattern))
    finished = await run_python(*program, folder=context.workspace, timeout=SEARCH_SECONDS)
    if finished.status is None:
        raise ToolError(
            f"The search was stopped after {SEARCH_SECONDS} s. Use a simpler pattern, "
            "without nested repetition such as (a+)+."
        )
    if finished.status:
        raise ToolError(f"The search failed: {finished.output[-200:]}")
    return finished.output
