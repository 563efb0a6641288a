"""Who is looking, and what they may do."""

from atlas_core.access.identity import LOCAL_NAME
from atlas_core.access.roles import ROLES, Role, Viewer

__all__ = ["LOCAL_NAME", "ROLES", "Role", "Viewer"]
