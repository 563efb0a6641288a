"""The sandbox's two models, and the faults that can be switched on for each."""

from dataclasses import replace

from atlas_core.demo.sandbox.answers import answer
from atlas_core.providers.scripted import Fail, Hang, Received, Say, ScriptedProvider, Step

MODELS = ("primary", "backup")
#: Each fault's label, by the kind of error that it leads to.
FAULTS = {
    "rate_limit": "429",
    "overloaded": "503",
    "timeout": "Hang",
    "stream_interrupted": "Cut stream",
    "quota": "Spent quota",
    "auth": "Bad key",
}

_SECONDS_A_WORD = 0.03
_RETRY_AFTER = 3.0
_WORDS_BEFORE_CUT = 14


class Sandbox(ScriptedProvider):
    """Answers by rule, and keeps no request. Its faults hold for this process only."""

    def __init__(self) -> None:
        super().__init__(models=MODELS)
        self._faults: dict[str, str] = {}

    @property
    def faults(self) -> dict[str, str]:
        """The fault of each model that has one."""
        return dict(self._faults)

    def set_fault(self, model: str, fault: str | None) -> None:
        """`fault` is a key of `FAULTS`; None heals the model."""
        if model not in MODELS:
            raise ValueError(f"The sandbox has no model {model!r}; it has {', '.join(MODELS)}.")
        if fault is None:
            self._faults.pop(model, None)
        elif fault in FAULTS:
            self._faults[model] = fault
        else:
            raise ValueError(f"{fault!r} is not one of: {', '.join(FAULTS)}.")

    def next_step(self, received: Received) -> Step:
        if received.model not in MODELS:
            return Fail("model_not_found", message="The sandbox's models are primary and backup.")
        fault = self._faults.get(received.model)
        if fault == "timeout":
            return Hang()
        if fault and fault != "stream_interrupted":
            message = f"The sandbox's fault “{FAULTS[fault]}” is switched on."
            wait = _RETRY_AFTER if fault == "rate_limit" else None
            return Fail(fault, message=message, retry_after=wait)
        step = answer(received)
        if isinstance(step, Fail):
            return step
        say = replace(_within_limit(step, received), pace=_SECONDS_A_WORD)
        if fault:
            # A dropped connection would open the provider's breaker, for both models.
            return replace(say, text=say.pieces[:_WORDS_BEFORE_CUT], then="end")
        return say


def _within_limit(say: Say, received: Received) -> Say:
    if received.max_output_tokens is None:
        return say
    characters = 4 * received.max_output_tokens - 1
    if len(say.whole_text) <= characters:
        return say
    return replace(say, text=say.whole_text[:characters], calls=(), truncated=True)
