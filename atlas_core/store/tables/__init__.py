"""The tables, a module for each feature."""

import importlib
import pkgutil

from sqlalchemy import MetaData

from atlas_core.store.tables.base import Row


def all_tables() -> MetaData:
    """Atlas's metadata, with the tables of features that this process has not used yet."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return Row.metadata
