"""The Gateway page's widgets."""
