"""Every method of every service checks the viewer's role. They are found by reflection."""

import ast
import importlib
import inspect
import pkgutil
from contextlib import suppress

import pytest

from atlas_core import services
from atlas_core.access import Role, Viewer
from atlas_core.common import paths
from atlas_core.errors import AccessDeniedError
from atlas_core.services.base import Service
from atlas_core.services.log import LogService

#: The lowest role that may call a service's methods, or one method. All others are for admins.
ROLES = {
    "AlertService": Role.OPERATOR,
    "AlertService.add_destination": Role.ADMIN,
    "AlertService.remove_destination": Role.ADMIN,
    "AlertService.test_address": Role.ADMIN,
    "ChatService": Role.USER,
    "HealthService": Role.OPERATOR,
    "LabService": Role.OPERATOR,
    "LogService": Role.OPERATOR,
    "OperationsService": Role.OPERATOR,
    "SettingsService.current": Role.USER,
    "SettingsService.in_force": Role.USER,
    "SettingsService.models_of": Role.USER,
    "SpendService": Role.USER,
}


def members():
    for found in pkgutil.walk_packages(services.__path__, "atlas_core.services."):
        for cls in vars(importlib.import_module(found.name)).values():
            if inspect.isclass(cls) and issubclass(cls, Service) and cls.__module__ == found.name:
                for name in dir(cls):
                    if not name.startswith("_"):
                        yield pytest.param(cls, name, id=f"{cls.__name__}.{name}")


def call(cls, name, role):
    """With no engine and no arguments, so that nothing but the check can happen."""
    service = cls.__new__(cls)
    Service.__init__(service, lambda: Viewer("ana", role))
    with suppress(TypeError, AttributeError):
        result = getattr(service, name)()
        if inspect.iscoroutine(result):
            result.close()


@pytest.mark.parametrize(("cls", "name"), list(members()))
def test_a_method_refuses_each_role_below_its_own(cls, name):
    needed = ROLES.get(f"{cls.__name__}.{name}") or ROLES.get(cls.__name__, Role.ADMIN)
    for role in Role:
        if role < needed:
            with pytest.raises(AccessDeniedError, match=f"needs the {needed.label} role"):
                call(cls, name, role)
        else:
            call(cls, name, role)


def test_reflection_finds_what_the_table_names():
    found = {member.id for member in members()}
    assert set(ROLES) <= found | {name.partition(".")[0] for name in found}
    assert "DatabaseService.copy" in found


async def test_a_service_that_is_kept_checks_the_role_of_the_moment(rig, serve_provider):
    roles = [Role.OPERATOR]
    log = LogService(rig(serve_provider("Hi")).engine, lambda: Viewer("ana", roles[-1]))
    assert log.request("unknown") == []
    roles.append(Role.USER)
    with pytest.raises(AccessDeniedError):
        log.request("unknown")


def test_no_page_reaches_past_the_services():
    """import-linter sees imports, and this sees attributes."""
    ui = paths.ROOT / "atlas_core" / "ui"
    files = {*ui.rglob("*.py"), *(paths.ROOT / "pages").glob("*.py")}
    found = {
        (file.relative_to(paths.ROOT).as_posix(), node.attr)
        for file in files
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in ("db", "engine", "_engine")
    }
    assert found == {("atlas_core/ui/session.py", "engine")}
