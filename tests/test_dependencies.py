"""What Atlas imports is declared, and what it uses beyond the documented names is fenced in."""

import ast
import inspect
import signal
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import uvicorn
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LISTS = [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]
DECLARED = {canonicalize_name(r.name): r for lines in LISTS for r in map(Requirement, lines)}
SOURCES = [*ROOT.glob("atlas_core/**/*.py"), *ROOT.glob("pages/*.py"), ROOT / "app.py"]
#: For each dependency, the one module that may use its submodules.
FENCES = {
    "aiohttp": "atlas_core/providers/connector.py",
    "apprise": "atlas_core/monitoring/alerts/apprise_internals.py",
    "genai_prices": "atlas_core/providers/price_list.py",
    "streamlit": "atlas_core/server/streamlit_internals.py",
    "uvicorn": "atlas_core/server/uvicorn_internals.py",
}
DOCUMENTED = {"streamlit.typing", "streamlit.delta_generator", "streamlit.errors"}


def modules_used(path):
    """The imported modules, and those that are reached as attributes of a fenced package."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, level=0):
                yield module
            case ast.Attribute(value=ast.Name(id=name), attr=attribute):
                package = {"st": "streamlit"}.get(name, name)
                if package in FENCES and package != "genai_prices":
                    found = getattr(__import__(package), attribute)
                    if inspect.ismodule(found) and attribute not in ("column_config", "typing"):
                        yield found.__name__
                    elif attribute.startswith("_"):
                        yield f"{package}.{attribute}"


USED = {(str(path.relative_to(ROOT)), name) for path in SOURCES for name in modules_used(path)}


def test_every_imported_package_is_declared():
    imported = {name.partition(".")[0] for _, name in USED} - sys.stdlib_module_names
    distributions = packages_distributions()
    undeclared = {
        package
        for package in imported - {"atlas_core"}
        if DECLARED.keys().isdisjoint(map(canonicalize_name, distributions[package]))
    }
    assert len(imported) > 20
    assert undeclared == set()


@pytest.mark.parametrize("package", FENCES)
def test_undocumented_names_stay_in_one_module_under_an_upper_bound(package):
    users = {p for p, name in USED if name.startswith(f"{package}.") and name not in DOCUMENTED}
    assert users <= {FENCES[package]}
    assert "<" in {bound.operator for bound in DECLARED[canonicalize_name(package)].specifier}


def test_uvicorn_still_has_the_hooks_that_atlas_overrides():
    for hook in (uvicorn.Server.startup, uvicorn.Server.shutdown):
        assert inspect.iscoroutinefunction(hook)
        assert list(inspect.signature(hook).parameters) == ["self", "sockets"]
    # The MCP SDK wraps this one when it is imported, so only the call itself can be tried.
    server = uvicorn.Server(uvicorn.Config(None))
    inspect.signature(server.handle_exit).bind(signal.SIGTERM, None)


def test_streamlit_still_has_the_names_that_atlas_uses():
    import streamlit
    from streamlit import error_util

    from atlas_core.server import streamlit_internals

    assert streamlit_internals.signed_in_claims({}) is None
    assert callable(streamlit.secrets.merge_programmatic_secrets)
    assert error_util._LOGGER.name == "streamlit.error_util"
