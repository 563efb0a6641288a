from atlas_core.access import Role
from atlas_core.ui import notices, session
from atlas_core.ui.log import view
from atlas_core.ui.log.retention import retention
from atlas_core.ui.text import literal

viewer = session.authorize(Role.OPERATOR)
zone = literal(viewer.zone)
notices.heading("Log", f"Every request and what happened to it, with times in {zone}.")
view.draw(viewer.zone)
retention()
