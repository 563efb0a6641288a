"""How providers and models are doing, in the order of an on-call engineer's questions."""

from atlas_core.access import Role
from atlas_core.ui import session
from atlas_core.ui.health import view

session.authorize(Role.OPERATOR)
view.draw()
