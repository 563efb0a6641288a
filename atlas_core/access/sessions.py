"""Who has signed in and which sessions have ended, from a copy that follows the database."""

import threading

from atlas_core.access.identity import Identity
from atlas_core.store.database import Database
from atlas_core.store.sign_ins import SignIns


class SessionRegistry:
    """Only `refresh` uses the database. A change holds in this process at once.

    It reaches the database with the next `refresh` that succeeds, so none is lost in an outage.
    """

    def __init__(self, db: Database) -> None:
        self._rows = SignIns(db)
        self._version: int | None = None
        self._people: frozenset[str] = frozenset()
        self._ended: frozenset[str] = frozenset()
        self._unsaved_people: set[str] = set()
        self._unsaved_ends: dict[str, float] = {}
        self._refreshing = threading.Lock()

    @property
    def people(self) -> frozenset[str]:
        """The names of those who have signed in with a role."""
        return self._people

    def knows(self, name: str) -> bool:
        """Whether someone of this name has signed in with a role."""
        return name in self._unsaved_people or name in self._people

    def note(self, name: str) -> None:
        """Remember that this name is a person's."""
        if name not in self._people:
            self._unsaved_people.add(name)

    def end(self, identity: Identity) -> None:
        """End the session in every tab and replica, and for every copy of its cookie."""
        if identity.session and not self.has_ended(identity):
            self._unsaved_ends[identity.session] = identity.expires

    def has_ended(self, identity: Identity) -> bool:
        """Whether the session was signed out."""
        # In this order, because `refresh` moves a session from the first to the second.
        return identity.session in self._unsaved_ends or identity.session in self._ended

    def refresh(self) -> None:
        """Save this process's changes, and load the others'. Raises StorageError."""
        with self._refreshing:
            people, ends = self._unsaved_people.copy(), self._unsaved_ends.copy()
            if people or ends:
                self._rows.add(people, ends)
            if (version := self._rows.version()) != self._version:
                self._people, self._ended = self._rows.people(), self._rows.ended()
                self._version = version
            self._unsaved_people.difference_update(people)
            for session in ends:
                del self._unsaved_ends[session]
