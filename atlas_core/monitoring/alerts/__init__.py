"""Alerts: the rules, their evaluation, and the delivery of their notices."""
