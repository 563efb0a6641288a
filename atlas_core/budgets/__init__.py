"""Caps on dollars and tokens: periods, reserving and settling, and where allowances stand."""
