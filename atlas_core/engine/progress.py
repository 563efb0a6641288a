"""What one attempt has produced so far, and the tokens that it is charged for.

Where a provider reports no usage, the charge is the most that is plausible, because a cap is a
promise about the provider's bill.
"""

import math
from dataclasses import replace

from atlas_core.engine.output_limits import OWN_OUTPUT_LIMIT
from atlas_core.errors import ProviderError
from atlas_core.messages import (
    Completion,
    Delta,
    Media,
    MediaRequest,
    OnDelta,
    ReasoningPartDelta,
    Request,
    TextPartDelta,
    ToolCallPartDelta,
    Usage,
)
from atlas_core.providers.tokens import (
    estimate_input_tokens,
    estimate_output_tokens,
    estimate_text_tokens,
)
from atlas_core.resilience.clock import Clock

NOTHING = Usage()
#: Charged for each second in which a model may have been writing unseen.
UNSEEN_TOKENS_PER_SECOND = 200

# A shorter gap between two pieces of text is the model's own pace, and hides nothing.
_SILENCE_SECONDS = 0.5
# A proxy that gives up sooner than this has not been waiting for a model.
_PROXY_WAIT_SECONDS = 0.5
# A connection that is reset after this long was probably closed by a proxy's idle timeout.
_IDLE_RESET_SECONDS = 10.0
_SHORT_ANSWER_TOKENS = 100
_PROXY_TIMEOUTS = (408, 499, 504, 524)
_BAD_GATEWAY = 502
# After a status of success, these mean that the model had begun to work.
_BEGUN = ("timeout", "stream_interrupted", "malformed_response", "content_filter", "server")


class AttemptProgress:
    """Notes an attempt's deltas and the silences between them, and passes the deltas on."""

    #: Seconds until the first delta, and until the first piece of text.
    first_output: float | None = None
    first_text: float | None = None
    #: Seconds, up to the latest delta, in which the model may have been writing unseen.
    _unseen = 0.0
    #: Before the answer begins, and after reasoning, any gap may hide tokens.
    _hides = True

    def __init__(
        self, clock: Clock, request: Request | MediaRequest, on_delta: OnDelta | None
    ) -> None:
        self._now = clock.monotonic
        self._request = request
        self._on_delta = on_delta
        self._pieces: list[str] = []
        self._reasoning: list[str] = []
        self.began = self._last_output = self._now()

    def __call__(self, delta: Delta) -> None:
        now = self._now()
        gap, self._last_output = now - self._last_output, now
        # The reasoning that a model shows is often a summary of what it is paid for.
        reasons = type(delta) is ReasoningPartDelta
        if reasons or self._hides or gap >= _SILENCE_SECONDS:
            self._unseen += gap
            self._hides = reasons
        if self.first_text is None:
            if self.first_output is None:
                self.first_output = now - self.began
            if isinstance(delta, TextPartDelta):
                self.first_text = now - self.began
        if isinstance(delta, ToolCallPartDelta):
            self._pieces.append(delta.arguments or delta.name)
        else:
            (self._reasoning if reasons else self._pieces).append(delta.text)
        if self._on_delta:
            self._on_delta(delta)

    def used_by_answer(self, answer: Completion | Media) -> Usage:
        """The provider's report, with an estimate for what it left uncounted."""
        reported = answer.usage
        if reported and reported.input_tokens and reported.output_tokens:
            return reported
        if isinstance(answer, Media) or self._on_delta:
            return self._completed(reported, self.so_far())
        message = answer.message
        calls = "".join(f"{call.name}{call.arguments}" for call in message.tool_calls)
        seen = estimate_text_tokens(message.reasoning + message.text + calls)
        return self._completed(reported, self._with_output(max(seen, self._written(self._silence))))

    def used_by_failure(self, error: ProviderError, usual_seconds: float) -> Usage:
        """Nothing where the provider refused the request; else its report, or an estimate.

        `usual_seconds` is how long the model's longer unstreamed answers take.
        """
        if error.usage is not None:
            return self._reported_before(error, error.usage)
        status, silence = error.status_code, self._silence
        if status in _PROXY_TIMEOUTS:
            return self.to_the_end() if silence >= _PROXY_WAIT_SECONDS else self.so_far()
        if error.code == "cut" or (status == _BAD_GATEWAY and silence >= _PROXY_WAIT_SECONDS):
            if self._on_delta:
                return self.so_far()
            # Nothing tells the model that its answer has nowhere to go.
            is_long = silence >= _IDLE_RESET_SECONDS and self._limit
            least = OWN_OUTPUT_LIMIT if is_long else _SHORT_ANSWER_TOKENS
            return self._with_output(max(least, self._written(max(silence, usual_seconds))))
        if (status or 0) < 300 and error.kind in _BEGUN:
            still_at_work = status is None and error.kind == "timeout" and not self._on_delta
            return self.to_the_end() if still_at_work else self.so_far()
        return NOTHING if self.first_output is None else self.so_far()

    def so_far(self) -> Usage:
        """The input, the output that was seen, and what may have been written unseen until now."""
        return self._with_output(self._written(self._silence))

    def to_the_end(self) -> Usage:
        """For a model that goes on writing after Atlas has lost sight of it: its output limit."""
        return self._with_output(self._limit) if self._limit else self.so_far()

    def until_stalled(self) -> Usage:
        """For a model that was found stalled: it wrote nothing after its last output."""
        usage = self._with_output(self._written(0))
        return usage if self.first_output is not None else replace(usage, output_tokens=0)

    @property
    def _limit(self) -> int | None:
        return self._request.max_output_tokens if isinstance(self._request, Request) else None

    @property
    def _silence(self) -> float:
        return self._now() - self._last_output

    def _written(self, silence: float) -> int:
        """Output tokens, if the model wrote for `silence` seconds after its last output."""
        unseen = math.ceil((self._unseen + silence) * UNSEEN_TOKENS_PER_SECOND)
        return _tokens_in(self._pieces) + max(unseen, _tokens_in(self._reasoning))

    def _with_output(self, output: int) -> Usage:
        request = self._request
        if isinstance(request, Request):
            output = min(output, request.max_output_tokens or output)
        else:
            output = estimate_output_tokens(request)
        return Usage(estimate_input_tokens(request), output, estimated=True)

    def _reported_before(self, error: ProviderError, reported: Usage) -> Usage:
        """A stream that broke may have reported its input at the start, and little output."""
        ended = error.kind == "content_filter" or error.blameless or not self._on_delta
        if reported.stated_cost or (ended and reported.output_tokens > 1):
            return reported
        since_report = math.ceil(self._silence * UNSEEN_TOKENS_PER_SECOND)
        output = max(reported.output_tokens + since_report, self._written(self._silence))
        output = max(reported.output_tokens, self._with_output(output).output_tokens)
        return replace(reported, output_tokens=output, estimated=True)

    def _completed(self, reported: Usage | None, estimate: Usage) -> Usage:
        """A side that the provider left uncounted must not make a paid answer look free."""
        if reported is None:
            return estimate
        if not isinstance(self._request, Request) and reported.total_tokens:
            return reported
        return replace(
            reported,
            input_tokens=reported.input_tokens or estimate.input_tokens,
            output_tokens=reported.output_tokens or estimate.output_tokens,
            estimated=True,
        )


def _tokens_in(pieces: list[str]) -> int:
    """Each piece of a stream is at least one token."""
    return max(estimate_text_tokens("".join(pieces)), len(pieces) - pieces.count(""))
