"""The Budgets page, and the remaining budget that the chat shows."""
