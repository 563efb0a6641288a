"""Caps on dollars and tokens."""

from typing import Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, field_validator, model_validator

from atlas_core.settings.base import Table

Per = Literal["user", "agent", "key", "run", "all"]
Period = Literal["hour", "day", "month"]


class BudgetSettings(Table):
    per: Per = Field(
        "all",
        description="What gets its own allowance: each user, agent, key or run, or all together.",
    )
    only: list[str] = Field(
        default_factory=list,
        description="The users, agents or keys to which it applies; empty for all of them.",
    )
    period: Period | None = Field(None, description='When it resets; none for per = "run".')
    usd: float | None = Field(None, ge=0, le=1e9, description="The cap in dollars.")
    tokens: int | None = Field(None, ge=0, le=10**15, description="The cap in tokens.")
    timezone: str = Field("UTC", description="The time zone in which the period resets.")
    when_spent: str | None = Field(
        None, description="A chain to use instead of refusing calls, once the cap is reached."
    )

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        try:
            ZoneInfo(zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError('is no time zone; write one like "Asia/Tokyo"') from None
        return zone

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.usd is None and self.tokens is None:
            raise ValueError("needs usd, tokens or both")
        if self.per == "run" and self.period:
            raise ValueError('takes no period with per = "run"')
        if self.per != "run" and not self.period:
            raise ValueError('needs a period: "hour", "day" or "month"')
        if self.only and self.per in ("run", "all"):
            raise ValueError('takes "only" just with per = "user", "agent" or "key"')
        return self
