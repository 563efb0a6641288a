"""What each holder has used in a period, and what calls in flight have reserved.

Money is in billionths of a dollar ("nanos"), and times are Unix times.
"""

from sqlalchemy import BigInteger, PrimaryKeyConstraint
from sqlmodel import Field

from atlas_core.store.tables.base import Row, SafeText, table_of


class _Amounts(Row):
    #: The end of the period; 0 for a run.
    ends: int = Field(sa_type=BigInteger)
    #: What is measured, such as "real/user/day".
    series: str = Field(sa_type=SafeText)
    holder: str = Field(sa_type=SafeText)
    nanos: int = Field(sa_type=BigInteger)
    tokens: int = Field(sa_type=BigInteger)


class MeterRow(_Amounts, table=True):
    __tablename__ = "atlas_meters"
    __table_args__ = (
        PrimaryKeyConstraint("ends", "series", "holder"),
        {"sqlite_with_rowid": False},
    )

    #: Words, separated by spaces, that note which warnings and refusals there have been.
    marks: str = Field(sa_type=SafeText)
    touched: float


class HoldRow(_Amounts, table=True):
    """One reservation on one meter."""

    __tablename__ = "atlas_holds"
    __table_args__ = (
        PrimaryKeyConstraint("ends", "series", "holder", "reservation"),
        {"sqlite_with_rowid": False},
    )

    reservation: str = Field(sa_type=SafeText)
    owner: str = Field(sa_type=SafeText)
    #: None once it has expired and been charged. The row stays, so a late settlement can correct.
    renewed: float | None


METERS = table_of(MeterRow)
HOLDS = table_of(HoldRow)
