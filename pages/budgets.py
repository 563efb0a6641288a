from atlas_core.access import Role
from atlas_core.ui import notices, session
from atlas_core.ui.budgets.cards import budget_cards
from atlas_core.ui.budgets.spend import spend_section
from atlas_core.ui.budgets.toolbar import toolbar

session.authorize(Role.USER)
notices.heading("Budgets", "Caps on dollars and tokens, and where the money goes.")
sandbox = toolbar()
budget_cards(sandbox=sandbox)
spend_section(sandbox=sandbox)
