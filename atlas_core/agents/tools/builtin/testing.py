"""Runs the workspace's tests."""

import asyncio
import os
import re
import site
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from pydantic import Field

from atlas_core.agents.tools.builtin.confinement import confine_to
from atlas_core.agents.tools.builtin.process import Finished, run_python
from atlas_core.agents.tools.context import ToolContext
from atlas_core.agents.tools.failures import ToolError, UnknownOutcomeError
from atlas_core.agents.tools.function import tool
from atlas_core.common import paths
from atlas_core.common.redaction import mask

MOST_SECONDS = 300
#: A file in ATLAS_HOME, which no browser and no tool can make.
ALLOW_UNCONFINED = "allow-unconfined-tests"

_OUTPUT_CHARACTERS = 12_000
_PYTEST = ("pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "--rootdir=.", "--confcutdir=.")
_PYTEST_CONFIGS = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_CANNOT_CONFINE = (
    "The tests were not run, because this system cannot confine them to the workspace. An admin "
    f"can install bubblewrap, or make the file {ALLOW_UNCONFINED} in ATLAS_HOME to run them with "
    "all of the server's rights."
)
_UNITTEST = ("unittest", "discover")
_WITHOUT_PYTEST = (
    "pytest is not installed where Atlas runs, so only unittest.TestCase tests were looked for. "
    "For others, install it there: pip install pytest."
)
_NO_TESTS_STATUS = 5
# With these in it no two results would be equal, and a run that only retests would go unnoticed.
_NOISE = re.compile(
    r" in \d+\.\d+s(?: \([\d:]+\))?(?=[ =]*$)| at 0x[0-9a-fA-F]+(?=>)", re.MULTILINE
)


@tool(
    approval=(
        "Approving runs the code in the workspace. It can reach only the workspace and Python, "
        "and no network, unless an admin has allowed unconfined tests on this server."
    ),
    runs_code=True,
    timeout=MOST_SECONDS + 10,
)
async def run_tests(
    context: ToolContext,
    timeout: Annotated[float, Field(gt=0, le=MOST_SECONDS, description="In seconds.")] = 60,
) -> str:
    """Run the workspace's Python tests, and report the failures."""
    has_pytest = find_spec("pytest") is not None
    program = (*_PYTEST, "-c", _pytest_config(context.workspace)) if has_pytest else _UNITTEST
    finished = await _run_confined(program, context.workspace.resolve(), timeout)
    output = finished.output.replace(f"{context.workspace.resolve()}/", "")
    output = _NOISE.sub("", mask(output, context.secrets())).strip()
    if finished.status is None:
        raise UnknownOutcomeError(
            f"The tests timed out after {timeout:g} s and were killed. "
            f"Their last output: {output[-1_000:]!r}."
        )
    if len(output) > _OUTPUT_CHARACTERS:
        output = f"[Truncated: only the end is shown.]\n{output[-_OUTPUT_CHARACTERS:]}"
    # Before Python 3.12, unittest exits with 0 when it finds nothing.
    if finished.status == _NO_TESTS_STATUS or output.endswith("Ran 0 tests\n\nOK"):
        verdict, output = "No tests were found.", ""
    else:
        verdict = "The tests failed." if finished.status else "The tests passed."
    return "\n".join(filter(None, (verdict, "" if has_pytest else _WITHOUT_PYTEST, output)))


def _pytest_config(workspace: Path) -> str:
    """The file for pytest's `-c`. Without one, pytest searches folders that it cannot read."""
    return next((name for name in _PYTEST_CONFIGS if (workspace / name).is_file()), os.devnull)


async def _run_confined(program: tuple[str, ...], workspace: Path, timeout: float) -> Finished:
    scratch = tempfile.TemporaryDirectory(prefix="atlas-tests-", ignore_cleanup_errors=True)
    try:
        launcher = await confine_to(workspace, Path(scratch.name))
        if launcher is None and not (paths.home() / ALLOW_UNCONFINED).exists():
            raise ToolError(_CANNOT_CONFINE)
        variables = dict.fromkeys(("HOME", "TMPDIR", "TEMP"), scratch.name)
        return await run_python(
            # Warnings of the plugins that happen to be installed say nothing of the workspace.
            *("-W", "ignore", "-m", *program),
            folder=workspace,
            timeout=timeout,
            launcher=launcher or (),
            variables=variables | {"PYTHONUSERBASE": site.getuserbase()},
        )
    finally:
        await asyncio.to_thread(scratch.cleanup)
