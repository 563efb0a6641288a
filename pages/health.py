"""How providers and models are doing, in the order of an on-call engineer's questions."""

from atlas_core.access import Role
from atlas_core.ui import notices, session
from atlas_core.ui.health import view

session.authorize(Role.OPERATOR)
notices.heading("Health", "What users see, whose fault it is, and what you can do about it.")
view.draw()
