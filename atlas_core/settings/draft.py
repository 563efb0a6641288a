"""Unsaved changes to the settings, kept on top of whichever revision is in force."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple

from atlas_core.errors import SettingsConflictError
from atlas_core.settings.changes import Change, KeyPath, compare, listed, value_at
from atlas_core.settings.items import ITEM_TABLES
from atlas_core.settings.root import Settings


class _Edit(NamedTuple):
    value: Any
    #: What was in force at its path when the edit was made.
    original: Any


class SettingsDraft:
    """One editor's unsaved changes. Keys that it has not changed follow everyone's saves.

    A change is one of two kinds. An `edit` is what a person typed or chose, and lasts until it is
    saved or dropped. What `derive` gives is worked out from the settings in force, as a rollback
    is, and lasts until the next `follow`.
    """

    def __init__(self, revision: int, saved: Settings) -> None:
        self.revision, self.saved = revision, saved
        self._in_force = saved.to_dict()
        self._edits: dict[KeyPath, _Edit] = {}
        self._derived: dict[KeyPath, Any] = {}
        #: The last known table of each item that has an edit, in case someone removes the item.
        self._items: dict[KeyPath, Any] = {}
        #: What was in force before the first of an unbroken series of `replace` calls.
        self._before_replacing = self._in_force
        self._replacing = False
        self._shown = self._in_force

    def follow(self, revision: int, saved: Settings) -> None:
        """Move to the settings in force, and forget the derived changes."""
        if not self._replacing:
            self._before_replacing = self._in_force
        self._derived, self._replacing = {}, False
        self._rebase(revision, saved)

    def given(self, path: KeyPath) -> Any:
        """The value in force at `path`; None where the settings leave it out."""
        return deepcopy(value_at(self._in_force, path))

    def value(self, path: KeyPath) -> Any:
        """The value at `path` with the edits: what its widget shows."""
        return deepcopy(value_at(self._edited(), path))

    def edit(self, path: KeyPath, value: Any) -> None:
        """Give a key or a whole table a value; None removes it."""
        outer = next((each for each in self._edits if each == path[: len(each)]), path)
        if outer != path:
            # The key lies in a table that was edited as a whole.
            path, value = outer, _replaced(self.value(outer), path[len(outer) :], value)
        earlier = self._edits.get(path)
        original = earlier.original if earlier else value_at(self._base(), path)
        self._forget(path)
        self._edits[path] = _Edit(deepcopy(value), original)
        self._tidy()

    def derive(self, path: KeyPath, value: Any) -> None:
        """As `edit`, on top of the edits and only until the next `follow`."""
        self._derived[path] = value

    def replace(self, settings: Settings) -> None:
        """Derive whatever makes the draft equal to `settings`, as an import or a rollback does."""
        data, self._replacing = settings.to_dict(), True
        for table in Settings.model_fields:
            self.derive((table,), data.get(table))

    def revert(self, *paths: KeyPath) -> None:
        """Drop the edits at `paths` and below them."""
        for path in paths:
            self._forget(path)
        self._tidy()

    def edited_paths(self) -> list[KeyPath]:
        """The paths that have an edit, the oldest first."""
        return list(self._edits)

    def changes(self) -> list[Change]:
        """What saving would do to each key, whether or not the result is valid."""
        return list(compare(self._in_force, self._proposed()))

    def result(self) -> Settings:
        """The settings to save. Raises SettingsError while they are not valid."""
        return Settings.from_dict(self._proposed()) if self._edits or self._derived else self.saved

    def removed(self) -> list[KeyPath]:
        """The items that have edits, and that another save removed. Saving puts them back."""
        return [item for item in self._items if value_at(self._in_force, item) is None]

    def conflicts(self) -> list[KeyPath]:
        """The keys that another save changed since this draft did, and that saving overrules."""
        base, changes = self._base(), self.changes()
        edited = [p for p, edit in self._edits.items() if value_at(base, p) != edit.original]
        replaced = compare(self._before_replacing, self._in_force) if self._replacing else ()
        return [
            path
            for path in dict.fromkeys([*edited, *(change.path for change in replaced)])
            if any(path == change.path[: len(path)] for change in changes)
        ]

    def mark_shown(self) -> None:
        """Note that the editor has shown the changes against the settings in force."""
        self._shown = self._in_force

    def save(
        self, store: Callable[[Settings, int], object], latest: Callable[[], tuple[int, Settings]]
    ) -> Settings | None:
        """Save the changes on top of the latest revision, and return the result, if there is one.

        Args:
            store: Saves settings as an edit of a revision, or raises SettingsConflictError.
            latest: Gives the revision in force, and its settings.

        Raises:
            SettingsConflictError: It would overrule a save that came after `mark_shown`.
            SettingsError: The result is not valid.
        """
        while changes := self.changes():
            if unseen := [c.path for c in changes if value_at(self._shown, c.path) != c.before]:
                raise SettingsConflictError(
                    f"Another save changed {listed(unseen)} first, so nothing was saved. "
                    "Check the changes, and try again."
                )
            result, base = self.result(), self.revision
            try:
                store(result, base)
                return result
            except SettingsConflictError:
                self._rebase(*latest())
                if self.revision == base:
                    raise
        return None

    def _rebase(self, revision: int, saved: Settings) -> None:
        if revision != self.revision:
            self.revision, self.saved, self._in_force = revision, saved, saved.to_dict()
            self._tidy()

    def _base(self) -> dict[str, Any]:
        return _with(self._in_force, {item: self._items[item] for item in self.removed()})

    def _edited(self) -> dict[str, Any]:
        return _with(self._base(), {path: edit.value for path, edit in self._edits.items()})

    def _proposed(self) -> dict[str, Any]:
        return _with(self._edited(), self._derived)

    def _forget(self, path: KeyPath) -> None:
        self._edits = {p: edit for p, edit in self._edits.items() if p[: len(path)] != path}

    def _tidy(self) -> None:
        """Drop the edits that change nothing, and remember the items that the others lie in."""
        base = self._base()
        self._edits = {p: e for p, e in self._edits.items() if e.value != value_at(base, p)}
        items = (path[:2] for path in self._edits if len(path) > 2 and path[0] in ITEM_TABLES)
        self._items = {
            item: table
            for item in items
            # The sandbox is there with or without a table.
            if item != ("providers", "sandbox") and (table := value_at(base, item)) is not None
        }


def _with(data: dict[str, Any], changes: dict[KeyPath, Any]) -> dict[str, Any]:
    for path, value in changes.items():
        data = _replaced(data, path, value)
    return data


def _replaced(table: Any, path: KeyPath, value: Any) -> Any:
    """A copy with `value` at `path`, where None removes the key. It shares what did not change."""
    if not path:
        return value
    if not isinstance(table, dict):
        if value is None:
            return table
        table = {}
    inner = _replaced(table.get(path[0]), path[1:], value)
    if inner is None:
        return {key: each for key, each in table.items() if key != path[0]}
    return {**table, path[0]: inner}
