"""What each process is waiting for right now."""

from sqlmodel import Field

from atlas_core.store.tables.base import Row, SafeText, table_of


class InFlightRow(Row, table=True):
    """One process's attempts at one model that have not ended, and its calls queued for it."""

    __tablename__ = "atlas_in_flight"

    process: str = Field(primary_key=True, sa_type=SafeText)
    model: str = Field(primary_key=True, sa_type=SafeText)
    traffic: str = Field(sa_type=SafeText)
    attempts: int
    oldest_wait: float
    queued: int = Field(sa_column_kwargs={"server_default": "0"})
    longest_queued: float = Field(sa_column_kwargs={"server_default": "0"})
    #: When the process wrote it, in Unix time.
    time: float


IN_FLIGHT = table_of(InFlightRow)
