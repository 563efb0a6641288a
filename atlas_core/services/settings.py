"""Reading and saving the settings, and their history."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from atlas_core.access import Role
from atlas_core.access.variables import check_destinations
from atlas_core.errors import SettingsConflictError, SettingsError
from atlas_core.records.operations import Revision
from atlas_core.services import side_effects
from atlas_core.services.base import EngineService, requires
from atlas_core.services.gateway_keys import budget_name
from atlas_core.services.renames import renames_back_to, save_with_renames
from atlas_core.settings import Change, Settings, difference
from atlas_core.store.gateway_keys import GatewayKeys
from atlas_core.store.keys import ProviderKeys
from atlas_core.store.settings import SettingsHistory


class AppliedFile(NamedTuple):
    """What applying a settings file did, or would do."""

    #: The revision in force afterwards. Without `changes`, no new one is made.
    revision: int
    changes: list[Change]
    #: Budgets that the file leaves out, and that stay because their gateway key is active.
    kept_budgets: list[str]


def followed_file() -> Path | None:
    """The file that this server's settings follow, if they follow one."""
    return Path(name) if (name := os.environ.get("ATLAS_CONFIG")) else None


def refuse_empty(settings: Settings, file: Path | str) -> Settings:
    """`settings`, unless the file is empty, as a failed export leaves it."""
    if not settings.to_dict():
        raise SettingsError(
            f"{file} holds no settings, and would erase them all. Nothing was saved."
        )
    return settings


class SettingsService(EngineService):
    """Everyone with a role reads the settings in force, which hold no key. Admins change them."""

    @requires(Role.USER)
    def current(self) -> Settings:
        """The settings in force."""
        return self._engine.settings

    @requires(Role.USER)
    def in_force(self) -> tuple[int, Settings]:
        """The number of the revision in force, and its settings: where an edit begins."""
        snapshot = self._engine.snapshot
        return snapshot.revision, snapshot.settings

    @requires(Role.USER)
    def models_of(self, target: str) -> tuple[str, ...]:
        """The models that a call to a chain or a "provider/model" would try, in order."""
        return self._engine.models_of(target)

    @requires(Role.ADMIN)
    def export(self) -> str:
        """The settings in force, as TOML."""
        return self._engine.settings.to_toml()

    @requires(Role.ADMIN)
    def recent(self, limit: int) -> list[Revision]:
        """The latest revisions, newest first."""
        return self._history.recent(limit)

    @requires(Role.ADMIN)
    def revision(self, number: int) -> Revision:
        """One revision. Raises SettingsError if there is none of this number."""
        return self._history.get(number)

    @requires(Role.ADMIN)
    def changes_in(self, revision: Revision) -> list[Change]:
        """How a revision differs from the one before it."""
        number = revision.number
        before = self._history.get(number - 1).settings if number > 1 else Settings()
        return difference(before, revision.settings)

    @requires(Role.ADMIN)
    def with_key_budgets(self, settings: Settings, in_force: Settings) -> Settings:
        """`settings`, with each active gateway key's budget from `in_force` that they leave out.

        No settings hold the keys, so a file or an old revision would otherwise leave one uncapped.
        """
        tables = in_force.to_dict().get("budgets", {})
        names = (budget_name(key.name) for key in GatewayKeys(self._engine.db).active())
        missing = [name for name in names if name in tables and name not in settings.budgets]
        return settings.edited({("budgets", name): tables[name] for name in missing})

    @requires(Role.ADMIN)
    def check(self, settings: Settings) -> None:
        """Raise unless `settings` may come from a browser.

        None may while they follow a file. A browser sets no command. With sign-in, it also sends
        no variable of the server's to a new address, since the person at the browser does not own
        the server's environment.
        """
        if file := followed_file():
            raise SettingsError(
                f"The settings follow {file}, and are read-only here. Edit that file."
            )
        in_force = self._engine.settings
        allowed = [(server.command, server.env) for server in in_force.mcp.values()]
        for name, server in settings.mcp.items():
            if server.command and (server.command, server.env) not in allowed:
                raise SettingsError(
                    f"mcp.{name}.command: a command cannot be set from the browser; "
                    "put it in a file and run `atlas config apply FILE`"
                )
        if self._viewer().signed_in:
            check_destinations(in_force, settings, os.environ)

    @requires(Role.ADMIN)
    def side_effects(self, changed: Settings, *, restores: int | None = None) -> list[str]:
        """What `save` would do to renamed agents, gateway keys and providers' keys, in words."""
        db, in_force, now = self._engine.db, self._engine.settings, self._engine.clock.now()
        keys = (key for key in GatewayKeys(db).active() if key.state(now) == "active")
        renames = self._renames(restores)
        effects = [
            *side_effects.on_agents(renames),
            *side_effects.on_gateway_keys(in_force, changed, keys, renames),
        ]
        if changed.providers != in_force.providers:
            effects += side_effects.on_provider_keys(in_force, changed, ProviderKeys(db).load())
        return effects

    @requires(Role.ADMIN)
    def save(
        self, settings: Settings, *, base: int | None, note: str = "", restores: int | None = None
    ) -> Revision:
        """Make a new revision from a browser's edit of revision `base`; None overwrites any.

        A rollback names the revision that it `restores`, to undo the later renames of agents.
        Raises what `check` raises, and SettingsConflictError if someone has saved since `base`.
        """
        self._engine.refresh()
        self.check(settings)
        try:
            return self._store(settings, base, note, restores)
        except SettingsConflictError:
            self._engine.refresh()
            raise SettingsConflictError(
                "Someone else saved first, so nothing was saved. "
                "Check the difference, then save again."
            ) from None

    @requires(Role.ADMIN)
    def file_problem(self) -> str | None:
        """Why the settings in force are not those of the file that they follow, if they are not."""
        if (file := followed_file()) is None:
            return None
        try:
            changes = self.compare_file(refuse_empty(Settings.from_toml(file), file)).changes
        except SettingsError as error:
            return f"{file} is not valid, so the last good settings stay in force.\n{error}"
        if not changes:
            return None
        return (
            f"The settings in force differ from {file} in {changes[0].key}. Unless the file has "
            "just changed, they were saved elsewhere. `atlas config apply` restores the file's."
        )

    @requires(Role.ADMIN)
    def compare_file(self, given: Settings) -> AppliedFile:
        """What `apply_file` would change. Nothing is saved."""
        return self._plan(given)[1]

    @requires(Role.ADMIN)
    def apply_file(self, given: Settings, *, note: str) -> AppliedFile:
        """Replace the settings with a file's. For commands only: it leaves out `check`."""
        while True:
            settings, planned = self._plan(given)
            if not planned.changes:
                return planned
            # Another process may be saving the same file, or a new key's budget.
            with suppress(SettingsConflictError):
                saved = self._store(settings, planned.revision, note)
                return planned._replace(revision=saved.number)

    def _plan(self, given: Settings) -> tuple[Settings, AppliedFile]:
        revision = self._history.latest_number()
        before = self._history.get(revision).settings if revision else Settings()
        settings = self.with_key_budgets(given, before)
        changes = difference(before, settings)
        # The first chain is the default agent's, so their order can be a change by itself.
        if not changes and before.all_agents != settings.all_agents:
            changes = [Change(("chains",), list(before.chains), list(settings.chains))]
        kept = sorted(settings.budgets.keys() - given.budgets.keys())
        return settings, AppliedFile(revision, changes, kept)

    @property
    def _history(self) -> SettingsHistory:
        return SettingsHistory(self._engine.db)

    def _renames(self, restores: int | None) -> dict[str, str]:
        return renames_back_to(self._history, restores) if restores else {}

    def _store(
        self, settings: Settings, base: int | None, note: str, restores: int | None = None
    ) -> Revision:
        renames = self._renames(restores)
        return save_with_renames(
            self._engine, settings, renames, author=self._author, base=base, note=note
        )
