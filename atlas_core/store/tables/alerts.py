"""Alerts, their silences and the deliveries of their notices. Times are Unix times."""

from typing import Any

from sqlalchemy import Index
from sqlmodel import Field

from atlas_core.store.tables.base import JsonText, Row, SafeText, table_of


class AlertRow(Row, table=True):
    __tablename__ = "atlas_alerts"
    __table_args__ = (Index("atlas_alerts_resolved", "resolved"),)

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
    #: It resolved while it was silenced, so nobody is told.
    muted: bool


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
    #: A variable's name and a place in it; never the address.
    destination: str = Field(primary_key=True, sa_type=SafeText)
    tries: int
    #: Nobody tries again before this.
    due: float
    sent: float | None
    error: str = Field(sa_type=SafeText)


ALERTS = table_of(AlertRow)
SILENCES = table_of(SilenceRow)
DELIVERIES = table_of(DeliveryRow)
