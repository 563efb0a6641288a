"""The Access page, and what someone sees before they have a role."""
