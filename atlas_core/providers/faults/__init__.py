"""Reads what a provider says about a failure, and turns it into a typed error."""
