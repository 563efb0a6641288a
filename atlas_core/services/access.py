"""Who has which role and right, and the audit trail."""

from functools import cache
from typing import NamedTuple

from atlas_core.access import Role, names
from atlas_core.access.identity import Identity
from atlas_core.access.policy import Access
from atlas_core.engine import Engine
from atlas_core.records.access import AuditEntry, Grant, KeyRight, Kind
from atlas_core.services.base import CurrentViewer, EngineService, requires
from atlas_core.settings import Settings
from atlas_core.store import audit
from atlas_core.store.gateway_keys import GatewayKeys
from atlas_core.store.settings import SettingsHistory


class SettingsSave(NamedTuple):
    """The settings on either side of one save."""

    before: Settings
    after: Settings
    note: str


class AuditPage(NamedTuple):
    """A page of the audit trail, newest first."""

    entries: list[AuditEntry]
    #: The `before` of the next page; None on the last one.
    older: int | None
    #: By the id of each entry that saved the settings.
    saves: dict[int, SettingsSave]


class AccessService(EngineService):
    """For admins. Before a change, the policy reads the viewer's role from the database again."""

    def __init__(self, engine: Engine, viewer: CurrentViewer, policy: Access) -> None:
        super().__init__(engine, viewer)
        self._policy = policy

    @requires(Role.ADMIN)
    def grants(self) -> list[Grant]:
        """The roles given to people, groups and domains."""
        return self._policy.grants("person", "group", "domain")

    @requires(Role.ADMIN)
    def names_in(self, kind: Kind, text: str) -> list[str]:
        """Whom typed text names. Raises SettingsError for a name that could match nobody."""
        return names.names_in(kind, text, self._policy.sign_in, self._policy.sessions.people)

    @requires(Role.ADMIN)
    def grant(self, kind: Kind, name: str, role: Role) -> None:
        """Give a role, or change it. Raises SettingsError if the viewer would be no admin."""
        self._policy.grant(self._viewer(), kind, name, role)

    @requires(Role.ADMIN)
    def remove(self, grant: Grant) -> Grant | None:
        """Take a role away, and return it as it was last. None where it had gone already."""
        return self._policy.remove(self._viewer(), grant.kind, grant.name)

    @requires(Role.ADMIN)
    def inherited(self, person: str) -> tuple[Role, str]:
        """The highest role that a person has besides their own grant, and where it comes from.

        Groups are left out: only the person's own sign-in says which they are in.
        """
        others = [
            (role, f"{kind} {name}" if kind else name)
            for (kind, name), role in self._policy.sources(Identity(person)).items()
            if kind != "person"
        ]
        return max(others)

    @requires(Role.ADMIN)
    def code_role(self) -> Role:
        """The lowest role that may run code through an agent's tools."""
        return self._policy.code_role

    @requires(Role.ADMIN)
    def set_code_role(self, role: Role) -> None:
        """Let `role`, and those above it, run code."""
        self._policy.let_run_code(self._viewer(), role)

    @requires(Role.ADMIN)
    def key_holders(self, right: KeyRight) -> dict[str, bool] | None:
        """Whether each active gateway key has `right`. None with no team: all have it."""
        if not self._policy.has_team:
            return None
        now = self._engine.clock.now()
        keys = (key for key in GatewayKeys(self._engine.db).active() if key.state(now) == "active")
        return {key.name: self._policy.key_holds(right, key) for key in keys}

    @requires(Role.ADMIN)
    def set_key_right(self, right: KeyRight, key: str, *, holds: bool) -> None:
        """Give `right` to the gateway key of this name, or take it away."""
        if holds:
            role = Role.OPERATOR if right == "key" else Role.USER
            self._policy.grant(self._viewer(), right, key, role)
        else:
            self._policy.remove(self._viewer(), right, key)

    @requires(Role.ADMIN)
    def audit_trail(self, *, limit: int, before: int | None = None) -> AuditPage:
        """Up to `limit` entries, from the newest or from an earlier page's `older`."""
        found = audit.entries(self._engine.db, limit=limit + 1, before=before)
        revision, saves = cache(SettingsHistory(self._engine.db).get), {}
        for entry in found[:limit]:
            if entry.action == "settings.save":
                saved = revision(int(entry.subject.removeprefix("revision ")))
                before_it = revision(saved.number - 1).settings if saved.number > 1 else Settings()
                saves[entry.id] = SettingsSave(before_it, saved.settings, saved.note)
        return AuditPage(found[:limit], found[limit - 1].id if len(found) > limit else None, saves)
