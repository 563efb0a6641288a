"""Roles, and the person who holds one."""

from dataclasses import dataclass
from datetime import UTC, tzinfo
from enum import IntEnum

from atlas_core.errors import AccessDeniedError

#: The one viewer of a dashboard that has no sign-in, and so answers only this machine.
LOCAL_NAME = "local"


class Role(IntEnum):
    """Each role has the rights of those below it."""

    USER = 1
    OPERATOR = 2
    ADMIN = 3

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, slots=True)
class Viewer:
    #: The `user` of budgets and the log, and the author of changes.
    name: str
    role: Role
    zone: tzinfo = UTC
    signed_in: bool = False

    def can(self, role: Role) -> bool:
        return self.role >= role

    def require(self, role: Role) -> None:
        if not self.can(role):
            raise AccessDeniedError(f"This needs the {role.label} role. Ask an admin for it.")
