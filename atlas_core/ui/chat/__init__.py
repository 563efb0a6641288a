"""The Chat page's widgets."""
