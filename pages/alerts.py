"""Alerts that are firing, their history, their rules and where their notices go."""

from atlas_core.access import Role
from atlas_core.ui import notices, session
from atlas_core.ui.alerts import delivery, listing, rules

session.authorize(Role.OPERATOR)
notices.heading("Alerts", "The server watches every process's real traffic, with no tab open.")

views = {"Alerts": listing.draw, "Rules": rules.draw, "Delivery": delivery.draw}
notices.tabs(views)
