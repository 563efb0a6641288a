"""The one process behind the dashboard and the gateway."""
