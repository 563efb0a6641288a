"""Alerts, the log's retention and scheduled probes."""

from typing import Literal

from pydantic import Field, field_validator

from atlas_core.settings.base import Address, Count, Seconds, Share, Table, Variable

AlertRule = Literal[
    "chain_down",
    "model_stalled",
    "model_slow",
    "error_rate",
    "user_errors",
    "loops",
    "key_rejected",
    "quota_spent",
    "budget_warning",
    "budget_spent",
    "database_down",
]
_SHORTEST_PROBE_INTERVAL = 1


class AlertSettings(Table):
    notify_env: list[Variable] = Field(
        ["ATLAS_ALERT_URL"], description="Variables that hold Apprise URLs."
    )
    dashboard_url: Address | None = Field(
        None, description="Where links in notices lead; by default, to ATLAS_URL or else 127.0.0.1."
    )
    error_rate: Share = Field(
        0.05, description="Fires when more than this share of five minutes' requests fail."
    )
    min_requests: Count = Field(
        20, description="The error rate is judged from this many requests in five minutes."
    )
    user_errors_per_hour: Count = Field(5, description="Fires when one user sees more errors.")
    loops_per_hour: Count = Field(1, description="Fires when more runs than this loop.")
    off: list[AlertRule] = Field(default_factory=list, description="Rules that are turned off.")


class RetentionSettings(Table):
    detail_days: Count = Field(30, description="How long the log's rows are kept.")
    aggregate_days: Count = Field(365, description="How long the charts' counts are kept.")


class ProbeSettings(Table):
    interval: Seconds = Field(
        0.0, description="Probe a backup that was idle this long. Probes cost money; 0 is off."
    )

    @field_validator("interval")
    @classmethod
    def _not_too_often(cls, interval: float) -> float:
        if 0 < interval < _SHORTEST_PROBE_INTERVAL:
            raise ValueError(f"must be 0 (off), or at least {_SHORTEST_PROBE_INTERVAL} second")
        return interval
