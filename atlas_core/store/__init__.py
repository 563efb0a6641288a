"""Everything that is kept in the database. All access is blocking."""
