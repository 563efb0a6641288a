"""Who is looking, and what they may do."""

from atlas_core.access.roles import LOCAL_NAME, Role, Viewer

__all__ = ["LOCAL_NAME", "Role", "Viewer"]
