"""The roles that admins have granted."""

from sqlmodel import Field

from atlas_core.store.tables.base import Row, SafeText, table_of


class GrantRow(Row, table=True):
    __tablename__ = "atlas_grants"

    kind: str = Field(primary_key=True, sa_type=SafeText)
    name: str = Field(primary_key=True, sa_type=SafeText)
    role: str = Field(sa_type=SafeText)
    author: str = Field(sa_type=SafeText)
    time: float


GRANTS = table_of(GrantRow)
