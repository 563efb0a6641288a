"""Backoff, timeouts, breakers and the chain that joins them. No HTTP and no SQL.

Time and chance are passed in, so the same code runs in production, in tests and in the lab.
"""
