"""Speaks to providers: one HTTP request a call, and a typed error for whatever goes wrong."""
