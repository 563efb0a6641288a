"""Alerts, their silences, and where their notices go and have gone. Times are Unix times."""

from typing import Any

from sqlalchemy import Index
from sqlmodel import Field

from atlas_core.store.tables.base import JsonText, Row, SafeText, SealedText, table_of


class AlertRow(Row, table=True):
    __tablename__ = "atlas_alerts"
    __table_args__ = (
        Index("atlas_alerts_resolved", "resolved"),
        Index("atlas_alerts_incident", "incident"),
    )

    id: str = Field(primary_key=True, sa_type=SafeText)
    rule: str = Field(sa_type=SafeText)
    subject: str = Field(sa_type=SafeText)
    title: str = Field(sa_type=SafeText)
    detail: str = Field(sa_type=SafeText)
    chain: str = Field(sa_type=SafeText)
    log: dict[str, Any] = Field(sa_type=JsonText)
    began: float
    fired: float
    resolved: float | None
    acknowledged: float | None
    acknowledged_by: str = Field(sa_type=SafeText)
    #: It ended while it was silenced, so it is not announced afterwards.
    muted: bool
    #: The id of its incident's first alert.
    incident: str = Field(sa_type=SafeText, sa_column_kwargs={"server_default": ""})
    causes: dict[str, Any] = Field(sa_type=JsonText, sa_column_kwargs={"server_default": "{}"})
    latest: float = Field(sa_column_kwargs={"server_default": "0"})
    ending: str | None = Field(sa_type=SafeText)


class SilenceRow(Row, table=True):
    __tablename__ = "atlas_alert_silences"

    rule: str = Field(primary_key=True, sa_type=SafeText)
    subject: str = Field(primary_key=True, sa_type=SafeText)
    title: str = Field(sa_type=SafeText)
    until: float
    author: str = Field(sa_type=SafeText)


class DeliveryRow(Row, table=True):
    __tablename__ = "atlas_alert_deliveries"

    alert: str = Field(primary_key=True, sa_type=SafeText)
    news: str = Field(primary_key=True, sa_type=SafeText)
    #: Its name; never the address.
    destination: str = Field(primary_key=True, sa_type=SafeText)
    tries: int
    #: Nobody tries again before this.
    due: float
    sent: float | None
    error: str = Field(sa_type=SafeText)


class DestinationRow(Row, table=True):
    __tablename__ = "atlas_alert_destinations"

    name: str = Field(primary_key=True, sa_type=SafeText)
    sealed: str = Field(sa_type=SealedText)
    added: float


DESTINATIONS = table_of(DestinationRow)
ALERTS = table_of(AlertRow)
SILENCES = table_of(SilenceRow)
DELIVERIES = table_of(DeliveryRow)
