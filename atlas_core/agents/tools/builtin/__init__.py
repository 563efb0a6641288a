"""The tools that ship with Atlas."""

from atlas_core.agents.tools.base import Tool
from atlas_core.agents.tools.builtin.calculator import calculator
from atlas_core.agents.tools.builtin.clock import current_time
from atlas_core.agents.tools.builtin.files import list_files, read_file, search_code, write_file
from atlas_core.agents.tools.builtin.testing import run_tests

#: Those that need no database; `oncall.OnCall` has the others.
STANDALONE: tuple[Tool, ...] = (
    list_files,
    read_file,
    search_code,
    write_file,
    run_tests,
    calculator,
    current_time,
)
