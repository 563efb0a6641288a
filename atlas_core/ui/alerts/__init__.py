"""The Alerts page's widgets."""
