"""Three sets of a chain's retry, hedging and timeout values to start tuning from."""

from typing import Any, NamedTuple

from atlas_core.settings import HedgingSettings, RetrySettings, Settings, TimeoutSettings

_TABLES = ("retry", "hedging", "timeouts")


class StartingPoint(NamedTuple):
    """Values for one kind of use. It has none for the breaker, which all chains share."""

    purpose: str
    retry: RetrySettings
    hedging: HedgingSettings
    timeouts: TimeoutSettings

    def edits(self, settings: Settings, chain: str | None) -> dict[tuple[str, ...], Any]:
        """The keys to set for a chain or, with None, for the defaults. None removes a key."""
        inherited, owner = (settings, ("chains", chain)) if chain else (Settings(), ())
        return {
            (*owner, table, key): None
            if value == getattr(getattr(inherited, table), key)
            else value
            for table in _TABLES
            for key, value in getattr(self, table)
        }

    def applies_to(self, settings: Settings, chain: str | None) -> bool:
        """Whether choosing it would change nothing for the chain or, with None, the defaults."""
        before, after = (
            each.chain_for(chain) if chain else each
            for each in (settings, settings.edited(self.edits(settings, chain)))
        )
        return all(dict(getattr(before, name)) == dict(getattr(after, name)) for name in _TABLES)


STARTING_POINTS = {
    "Interactive": StartingPoint(
        "For a person who is waiting: short timeouts, and an early error.",
        RetrySettings(max_attempts=4, base_delay=0.5, max_delay=10.0, jitter=0.5),
        HedgingSettings(max_share=0.2),
        TimeoutSettings(first_token=30.0, idle=20.0, response=60.0, deadline=180.0),
    ),
    "Balanced": StartingPoint(
        "Atlas's defaults, for mixed traffic.",
        RetrySettings(),
        HedgingSettings(),
        TimeoutSettings(),
    ),
    "Batch": StartingPoint(
        "For jobs that can wait: patient retries, and no second request for a slow answer.",
        RetrySettings(max_attempts=10, base_delay=2.0, max_delay=120.0, jitter=4.0),
        HedgingSettings(max_share=0.0),
        TimeoutSettings(first_token=300.0, idle=120.0, response=600.0, deadline=3600.0),
    ),
}
