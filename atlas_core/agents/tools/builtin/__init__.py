"""The tools that ship with Atlas."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from atlas_core.agents.tools.base import Tool
from atlas_core.agents.tools.builtin.calculator import calculator
from atlas_core.agents.tools.builtin.clock import current_time
from atlas_core.agents.tools.builtin.files import list_files, read_file, search_code, write_file
from atlas_core.agents.tools.builtin.testing import run_tests
from atlas_core.settings import Settings

if TYPE_CHECKING:
    from atlas_core.store.database import Database


def builtin_tools(db: "Database", settings: Callable[[], Settings]) -> list[Tool]:
    return [list_files, read_file, search_code, write_file, run_tests, calculator, current_time]
