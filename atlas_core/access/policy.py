"""Which role someone holds now, from a copy of the grants that follows the database."""

import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

from atlas_core.access.identity import SUBJECT_PREFIX, Identity, is_email, person
from atlas_core.access.roles import Role, Viewer
from atlas_core.access.sessions import SessionRegistry
from atlas_core.access.sign_in import SignIn
from atlas_core.errors import SettingsError
from atlas_core.records.access import Grant, KeyRight, Kind
from atlas_core.records.keys import GatewayKey
from atlas_core.store.database import Database
from atlas_core.store.grants import Grants

_RUN_CODE = "run code"


class Access:
    """Looks up roles and rights in memory, so it keeps working while the database is down."""

    def __init__(self, db: Database, sign_in: SignIn | None) -> None:
        self.sign_in = sign_in
        self.sessions = SessionRegistry(db)
        self._rows = Grants(db)
        self._version: int | None = None
        self._grants: dict[tuple[Kind, str], Grant] = {}
        self._refreshing = threading.Lock()
        self.refresh()

    def refresh(self) -> None:
        """Catch up with the database. Raises StorageError."""
        with self._refreshing:
            if (version := self._rows.version()) != self._version:
                self._grants = {(grant.kind, grant.name): grant for grant in self._rows.all()}
                self._version = version
        self.sessions.refresh()

    def grants(self, *kinds: Kind) -> list[Grant]:
        """The grants of these kinds."""
        return [grant for grant in self._grants.values() if grant.kind in kinds]

    @property
    def has_team(self) -> bool:
        """Whether sign-in is in use, on this server or on another one with the same database."""
        return self.sign_in is not None or bool(self._grants) or bool(self.sessions.people)

    @property
    def code_role(self) -> Role:
        """The lowest role that may run code through an agent's tools."""
        return self._granted("right", _RUN_CODE) or Role.ADMIN

    def is_signed_in(self, identity: Identity) -> bool:
        """False once the sign-in has expired or was signed out."""
        return identity.expires > time.time() and not self.sessions.has_ended(identity)

    def role_of(self, identity: Identity | None) -> Role:
        """The highest of the roles granted to the person, their groups and their domain."""
        if self.sign_in is None or identity is None or not self.is_signed_in(identity):
            return Role.NONE
        role = max(self.sources(identity).values())
        if role:
            self.sessions.note(identity.name)
        return role

    def sources(self, identity: Identity) -> Mapping[tuple[Kind | None, str], Role]:
        """The role that each grant gives this person. ATLAS_ADMINS has the kind None."""
        grants: list[tuple[Kind, str]] = [("person", identity.name)]
        grants.append(("domain", identity.domain or ""))
        grants += [("group", group) for group in identity.groups]
        is_fixed = self.sign_in is not None and identity.name in self.sign_in.admins
        return {
            (None, "ATLAS_ADMINS"): Role.ADMIN if is_fixed else Role.NONE,
            **{grant: self._granted(*grant) for grant in grants},
        }

    def current(self, viewer: Viewer) -> Viewer:
        """`viewer` with the rights that they hold now."""
        if self.sign_in is None:
            return viewer
        return replace(viewer, role=self.role_of(viewer.identity), code_role=self.code_role)

    def reads_metrics(self, key: GatewayKey) -> bool:
        """Whether the key may read /metrics. With sign-in, an admin must give it that right."""
        return not self.has_team or self.key_holds("key", key)

    def user_for(self, key: GatewayKey, named: str | None) -> str | None:
        """The `user` of a gateway call that names `named`.

        A name that can be a person's is theirs only for a key that may act for people. For any
        other key it becomes "NAME (via KEY)", which has an allowance of its own.
        """
        if not named or not self.has_team or not self._may_be_a_person(named):
            return named
        return person(named) if self.key_holds("acting key", key) else f"{named} (via {key.name})"

    def grant(self, by: Viewer, kind: Kind, name: str, role: Role) -> None:
        """Give a role to a name as `names_in` spells it.

        Raises AccessDeniedError unless `by` is an admin, and SettingsError if they would be none.
        """
        self._require_admin(by)
        if role < Role.ADMIN:
            self._keep_admin(by, kind, name)
        # A key's right is renewed, since it may date from an older key of that name.
        if self._granted(kind, name) != role or kind in get_args(KeyRight):
            self._rows.set(kind, name, role.label, author=by.name)
            self.refresh()

    def remove(self, by: Viewer, kind: Kind, name: str) -> Grant | None:
        """Take a role away, and return it if there was one. Raises like `grant`."""
        self._require_admin(by)
        self._keep_admin(by, kind, name)
        removed = self._grants.get((kind, name))
        self._rows.remove(kind, name, author=by.name)
        self.refresh()
        return removed

    def let_run_code(self, by: Viewer, role: Role) -> None:
        """Set `code_role`. Raises AccessDeniedError unless `by` is an admin."""
        self.grant(by, "right", _RUN_CODE, role)

    def _require_admin(self, by: Viewer) -> None:
        # Afresh, or an admin who was just removed could give themselves the role again.
        self.refresh()
        self.current(by).require(Role.ADMIN)

    def _keep_admin(self, by: Viewer, kind: Kind, name: str) -> None:
        if self.sign_in is None or by.identity is None:
            return
        held = {source for source, role in self.sources(by.identity).items() if role == Role.ADMIN}
        if held == {(kind, name)}:
            raise SettingsError(
                "That would take away your own admin role, and you could not undo it. "
                "Ask another admin to do it."
            )

    def key_holds(self, right: KeyRight, key: GatewayKey) -> bool:
        """Whether an admin has given `right` to this gateway key."""
        grant = self._grants.get((right, key.name))
        # A new key does not inherit from a revoked one of the same name.
        return grant is not None and grant.time >= key.created

    def _may_be_a_person(self, name: str) -> bool:
        return (
            is_email(name)
            or name.startswith(SUBJECT_PREFIX)
            or self.sessions.knows(name)
            or ("person", name) in self._grants
            or (self.sign_in is not None and name in self.sign_in.admins)
        )

    def _granted(self, kind: Kind, name: str) -> Role:
        grant = self._grants.get((kind, name))
        return Role[grant.role.upper()] if grant else Role.NONE
