"""Alerts, the log's retention and scheduled probes."""

from pydantic import Field

from atlas_core.settings.base import Count, Seconds, Share, Table, Variable


class AlertSettings(Table):
    notify_env: list[Variable] = Field(
        ["ATLAS_ALERT_URL"], description="Variables that hold Apprise addresses."
    )
    error_rate: Share = Field(0.05, description="Fires above this share, over five minutes.")
    user_errors_per_hour: Count = Field(5, description="Fires when one user sees more errors.")
    loops_per_hour: Count = Field(1, description="Fires when more runs than this loop.")


class RetentionSettings(Table):
    detail_days: Count = Field(30, description="How long the log's rows are kept.")
    aggregate_days: Count = Field(365, description="How long the charts' counts are kept.")


class ProbeSettings(Table):
    interval: Seconds = Field(
        0.0, description="Probe a backup that was idle this long. Probes cost money; 0 is off."
    )
