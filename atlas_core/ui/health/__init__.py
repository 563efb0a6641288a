"""The Health page's widgets."""
