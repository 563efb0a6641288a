from atlas_core.access import Role
from atlas_core.ui import notices, session
from atlas_core.ui.budgets.cards import budget_cards
from atlas_core.ui.budgets.toolbar import toolbar

session.authorize(Role.USER)
notices.heading("Budgets", "Caps on dollars and tokens, and what is left of them.")
budget_cards(sandbox=toolbar())
