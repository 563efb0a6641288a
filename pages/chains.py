"""Fallback chains, pools, limits, retries, timeouts and breakers, with the settings' history."""

from atlas_core.access import Role
from atlas_core.ui import moving_buttons, notices, session
from atlas_core.ui.chains import editor, history, markup, observed, pools, rate_limits, transfer
from atlas_core.ui.providers import catalog

session.authorize(Role.ADMIN)
notices.heading("Chains", "Which models answer, in what order, and how long Atlas keeps trying.")

markup.load_style()
if session.came_from_another_page():
    observed.forget()
views = {
    "Chains": editor.chain,
    "Pools": pools.draw,
    "Limits": rate_limits.draw,
    "Defaults": editor.defaults,
    "History": history.draw,
    "Import and export": transfer.draw,
}
notices.tabs(views)
moving_buttons.guard()
catalog.rerun_when_listed()
