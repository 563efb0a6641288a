"""Whose each /media/ address is. Streamlit itself serves one to anybody who has it."""

import threading

from atlas_core.access import Role, Viewer

# Each rerun renews a page's addresses, so only long unused ones are forgotten.
_REMEMBERED = 50_000


class MediaOwners:
    """Records who may fetch each address: the person whose page made it, while their role lasts."""

    def __init__(self) -> None:
        self._roles: dict[tuple[str, str], Role] = {}
        self._lock = threading.Lock()

    def add(self, path: str, viewer: Viewer) -> None:
        """Note that `viewer`'s page shows or offers the file at `path`."""
        with self._lock:
            self._roles.pop((path, viewer.name), None)
            self._roles[path, viewer.name] = viewer.role
            if len(self._roles) > _REMEMBERED:
                del self._roles[next(iter(self._roles))]

    def allows(self, path: str, name: str, role: Role) -> bool:
        """Whether the person of this name, who now holds `role`, may fetch `path`."""
        with self._lock:
            needed = self._roles.get((path, name))
        return needed is not None and role >= needed
