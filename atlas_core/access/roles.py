"""Roles, and the person who holds one."""

from dataclasses import dataclass
from datetime import UTC, tzinfo
from enum import IntEnum

from atlas_core.access.identity import Identity
from atlas_core.errors import AccessDeniedError


class Role(IntEnum):
    """The roles, lowest first. Each has the rights of the lower ones."""

    NONE = 0
    USER = 1
    OPERATOR = 2
    ADMIN = 3

    @property
    def label(self) -> str:
        """The name as it is stored, and as a sentence has it."""
        return self.name.lower()

    @property
    def title(self) -> str:
        """The name with a capital, for a control."""
        return self.name.capitalize()


#: Those that can be granted.
ROLES = (Role.USER, Role.OPERATOR, Role.ADMIN)


@dataclass(frozen=True, slots=True)
class Viewer:
    """The person at a page, with the role that they hold."""

    #: The `user` of budgets and the log, and the author of changes.
    name: str
    role: Role
    zone: tzinfo = UTC
    #: None where there is no sign-in, and before it.
    identity: Identity | None = None
    #: The lowest role that may run code through an agent's tools.
    code_role: Role = Role.ADMIN

    @property
    def signed_in(self) -> bool:
        """False before sign-in, and on a server that has none."""
        return self.identity is not None

    @property
    def runs_code(self) -> bool:
        """Whether they may run code through an agent's tools."""
        return self.can(self.code_role)

    def can(self, role: Role) -> bool:
        """Whether they hold `role` or a higher one."""
        return self.role >= role

    def require(self, role: Role) -> None:
        """Raises AccessDeniedError unless they hold `role` or a higher one."""
        if not self.can(role):
            raise AccessDeniedError(f"This needs the {role.label} role. Ask an admin for it.")
