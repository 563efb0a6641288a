"""Chains, pools, retries, hedging, timeouts and breakers."""

from collections import Counter
from collections.abc import Iterable

from pydantic import Field, field_validator

from atlas_core.common.model_name import is_model_name
from atlas_core.settings.base import Count, PositiveSeconds, Seconds, Share, Table


class RetrySettings(Table):
    max_attempts: Count = Field(5, description="Attempts per model, including the first.")
    attempts_before_fallback: Count = Field(
        1, description="Attempts at one model before Atlas tries the next model."
    )
    base_delay: Seconds = Field(1.0, description="The first backoff. It doubles every round.")
    max_delay: Seconds = Field(
        60.0, description="The longest backoff. A longer Retry-After fails the call at once."
    )
    jitter: Seconds = Field(1.0, description="Up to this much is added to each wait, at random.")
    budget: float = Field(
        0.2,
        ge=0,
        le=100,
        description="Retries that may fail, as a share of a model's recent calls.",
    )


class HedgingSettings(Table):
    enabled: bool = Field(
        True, description="Probe a silent model, and send hedged requests to the next model."
    )
    max_share: float = Field(
        0.1, ge=0, le=1, description="The share of calls that may be hedged for being slow."
    )
    after: PositiveSeconds | None = Field(
        None, description="Hedge after this much silence, instead of the learned delay."
    )


class TimeoutSettings(Table):
    connect: PositiveSeconds = Field(5.0, description="The time to open a connection.")
    first_token: PositiveSeconds = Field(120.0, description="The time to a stream's first token.")
    idle: PositiveSeconds = Field(60.0, description="The time between two chunks of a stream.")
    response: PositiveSeconds = Field(
        300.0, description="The time for an unstreamed answer, or between chunks of reasoning."
    )
    deadline: PositiveSeconds = Field(
        900.0, description="The time for one call, with all its retries and fallbacks."
    )


class BreakerSettings(Table):
    failure_threshold: Count = Field(5, description="Failed calls in a row that open the breaker.")
    failure_rate: Share = Field(
        0.5, description="It also opens if this share of calls fails within `window`."
    )
    min_calls: Count = Field(20, description="Calls needed before `failure_rate` applies.")
    window: PositiveSeconds = Field(60.0, description="How far back `failure_rate` looks.")
    reset_timeout: Seconds = Field(
        60.0, description="How long it stays open before it becomes half-open."
    )
    last_resort_probe: Seconds = Field(
        5.0, description="A caller with no other model may probe this often; 0 turns that off."
    )


class PoolSettings(Table):
    models: list[str] = Field(
        min_length=1, description='Each a "provider/model". They are interchangeable.'
    )

    @field_validator("models")
    @classmethod
    def _each_once(cls, models: list[str]) -> list[str]:
        for model in models:
            if not is_model_name(model):
                raise ValueError(f'{model[:100]!r} is not of the form "provider/model"')
        if twice := first_repeated(models):
            raise ValueError(f"{twice!r} is listed twice; give it a higher weight instead")
        return models


class ChainSettings(Table):
    models: list[str] = Field(min_length=1, description='Each "provider/model" or pool, in order.')
    fall_back_on_content_filter: bool = Field(
        False, description="Ask the next model when one declines under its content policy."
    )
    resume_streams: bool = Field(
        True, description="When a stream breaks after some text, ask the next model to continue it."
    )
    retry: RetrySettings = Field(default_factory=RetrySettings)
    hedging: HedgingSettings = Field(default_factory=HedgingSettings)
    timeouts: TimeoutSettings = Field(default_factory=TimeoutSettings)

    @field_validator("models")
    @classmethod
    def _each_once(cls, models: list[str]) -> list[str]:
        if twice := first_repeated(models):
            raise ValueError(f"{twice[:100]!r} is listed twice; raise retry.max_attempts instead")
        return models


def first_repeated(names: Iterable[str]) -> str | None:
    """The first name that stands twice, if any does."""
    return next((name for name, count in Counter(names).items() if count > 1), None)
