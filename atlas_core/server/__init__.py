"""The process behind the dashboard and the gateway."""
