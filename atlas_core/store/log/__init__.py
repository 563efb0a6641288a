"""The log: its writer, its rollups and its queries."""
