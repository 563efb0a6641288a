from atlas_core.access import Role
from atlas_core.ui import notices, session
from atlas_core.ui.spend import view

viewer = session.authorize(Role.USER)
whose = "Where the money goes" if viewer.can(Role.OPERATOR) else "What your own calls cost"
notices.heading("Spend", f"{whose}. Months and days are in UTC.")
view.draw()
