"""Health, alerts, metrics and traces."""
