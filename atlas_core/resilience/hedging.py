"""When a silent attempt calls for a probe, and when for a second attempt beside it."""

import math

from atlas_core.resilience.latency import SOONEST_HEDGE
from atlas_core.resilience.liveness import SILENCE_SECONDS
from atlas_core.resilience.race import RunningAttempt
from atlas_core.settings import HedgingSettings

# A model that is usually slow is probed later, since most probes would only add requests.
_LATEST_PROBE = 15.0


class HedgingPolicy:
    """The moments for one call. Times are monotonic, and infinity means never."""

    def __init__(
        self,
        settings: HedgingSettings,
        workload: str,
        *,
        repeatable: bool,
        predictable: bool,
        gives_up_at: float,
    ) -> None:
        """`repeatable` requests are cheap enough to send twice for being slow, unlike an image.

        A `predictable` one starts in a time that does not depend on its answer's length, as a
        stream does. `gives_up_at` is when the caller has said that it will leave.
        """
        self.settings = settings
        self.workload = workload
        self._repeatable = repeatable
        self._predictable = predictable
        self._gives_up_at = gives_up_at

    def first_look(self, began: float) -> float:
        """No moment comes before this one, so a quick attempt works none of them out."""
        soonest = min(SOONEST_HEDGE, self.settings.after or math.inf)
        return began + min(soonest, (self._gives_up_at - began) / 2)

    def probe_at(self, attempt: RunningAttempt) -> float:
        shared = attempt.state.shared
        after, last_sign = SILENCE_SECONDS, shared.liveness.last_output
        if attempt.first_text is not None:
            # A model that stalls in mid-answer still begins other answers, but finishes none.
            last_sign = shared.retries.succeeded_at
        elif attempt.first_output is None:
            usual = shared.latencies.usual(self.workload, 0.98) or 0.0
            after = min(max(after, usual), _LATEST_PROBE)
        return shared.liveness.probe_due(attempt.watchdog.last_output, last_sign, after)

    def slow_at(self, attempt: RunningAttempt) -> float:
        """When the attempt is far past its model's usual start, or past `hedging.after`."""
        after = self.settings.after if self._repeatable else None
        if after is None and self._predictable and not attempt.state.shared.liveness.queues:
            after = attempt.state.shared.latencies.hedge_after(self.workload)
        return attempt.watchdog.last_output + (after or math.inf)

    def last_chance_at(self, attempt: RunningAttempt) -> float:
        """When a second attempt must start, to answer a caller who has named its patience.

        That is halfway, or later for a model that is known to be alive or to need the time.
        """
        sent, shared = attempt.watchdog.last_output, attempt.state.shared
        left = self._gives_up_at - sent
        if left == math.inf:
            return math.inf
        wait = left / 2
        if max(shared.liveness.last_output, shared.liveness.probed) > sent:
            wait = max(wait, left - max(left / 5, 2 * SILENCE_SECONDS))
        usual = 1.2 * (shared.latencies.usual(self.workload, 0.95) or 0.0)
        return sent + (max(wait, usual) if usual < 0.9 * left else wait)
