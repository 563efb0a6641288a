"""Alembic runs this file, on the connection that `upgrade` hands it."""

from alembic import context

from atlas_core.store.migrations import VERSION_TABLE

context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
