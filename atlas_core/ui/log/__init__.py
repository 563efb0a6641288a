"""The Log page's widgets."""
