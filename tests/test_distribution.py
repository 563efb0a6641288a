"""The distribution's name and version, and what the project tells people to install."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from typer.testing import CliRunner

import atlas_core
from atlas_core.cli.commands import app

ROOT = Path(__file__).parent.parent


def test_the_command_and_the_changelog_have_the_version_of_the_package():
    assert CliRunner().invoke(app, ["--version"]).output == f"atlas {atlas_core.__version__}\n"
    assert f"\n## {atlas_core.__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")


def test_no_list_of_dependencies_names_a_package_twice():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for lines in (project["project"]["dependencies"], *project["dependency-groups"].values()):
        names = [Requirement(line).name for line in lines]
        assert sorted(names) == sorted(set(names))
