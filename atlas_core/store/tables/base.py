"""What all tables share: a metadata of Atlas's own, and types that act alike on both databases."""

import json
import re
from typing import Any

from sqlalchemy import BigInteger, Dialect, Integer, MetaData, Table, Text, TypeDecorator
from sqlalchemy.orm import registry
from sqlmodel import SQLModel

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """`text` with U+FFFD for NUL, which PostgreSQL refuses, and for lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


class SafeText(TypeDecorator[str]):
    """Text that cannot break a statement, whatever it holds."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else storable(value)


class SealedText(SafeText):
    """Text encrypted with `Database.cipher`. A copy of the database encrypts it anew."""

    cache_ok = True


class JsonText(TypeDecorator[Any]):
    """A JSON value. Escapes keep every string exactly, which PostgreSQL's jsonb would not."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value, separators=(",", ":"))

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


class Serial(TypeDecorator[int]):
    """A 64-bit primary key that numbers itself. SQLite does that only for plain INTEGER."""

    impl = BigInteger().with_variant(Integer(), "sqlite")
    cache_ok = True


class Row(SQLModel, registry=registry(metadata=MetaData())):
    """The base of every table. Names start with "atlas_", as the database may be shared."""

    # Rows travel as plain values, so no start need pay for building their validators.
    model_config = SQLModel.model_config | {"defer_build": True}


def table_of(row: type[Row]) -> Table:
    return Row.metadata.tables[str(row.__tablename__)]
