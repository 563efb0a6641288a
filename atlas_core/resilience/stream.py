"""What a streaming caller has received, and so what may still be done after a failure."""

from collections.abc import Callable

from atlas_core.errors import PROMPT_CUT, REPETITION, MalformedResponseError
from atlas_core.messages import Delta, OnDelta, ReasoningPartDelta, TextPartDelta, ToolCallPartDelta

#: The `code` of an attempt that was closed because its answer did not go on from the text sent.
DIVERGED = "diverged"
#: After a failure with one of these codes, no answer may go on from the text sent.
NOT_RESUMABLE = (DIVERGED, REPETITION, PROMPT_CUT)


class CallerStream:
    """Passes the leading attempt's deltas to the caller.

    After a break, the next answer must begin with the text that was sent. That part is compared as
    it arrives and not sent again, so the caller ends with exactly one model's whole answer.

    The first tool call is held back until it has arguments. A model is often silent just then, and
    can still be replaced as long as the caller has no part of a call.
    """

    #: The caller has text, or pieces of a tool call.
    has_text = has_tool_call = False
    #: The caller has anything at all, if only reasoning.
    has_output = False
    _expected = ""
    _matched = 0

    def __init__(
        self,
        on_text: Callable[[str], object] | None = None,
        on_delta: OnDelta | None = None,
        on_lead: Callable[[str], object] | None = None,
        *,
        restartable: bool = False,
    ) -> None:
        """The arguments are those of `Engine.complete`."""
        self._on_lead = on_lead
        self.restartable = restartable
        self._on_text = on_text
        self._on_delta = on_delta
        self._pieces: list[str] = []
        self._held: list[Delta] = []

    @property
    def text(self) -> str:
        """All text that the caller has."""
        return "".join(self._pieces)

    @property
    def is_behind(self) -> bool:
        """The leading answer has not yet repeated all the text that the caller has."""
        return self._matched < len(self._expected)

    def begin_answer(self, model: str) -> None:
        """An attempt at `model` takes the lead."""
        if self._on_lead:
            self._on_lead(model)
        self._expected, self._matched = self.text, 0
        self._held.clear()

    def restart(self) -> None:
        """The caller has dropped all that it had."""
        self.has_text = self.has_tool_call = self.has_output = False
        self._pieces.clear()

    def send(self, delta: Delta) -> None:
        """Raises `MalformedResponseError` where the answer departs from the text already sent."""
        if self._expected:
            if (new := self._new_part(delta)) is None:
                return
            delta = new
        if type(delta) is ToolCallPartDelta and self._may_hold(delta):
            self._held.append(delta)
            return
        if self._held:
            self.flush()
        self._pass_on(delta)

    def flush(self) -> None:
        """Passes on what was held back. Call it when the leading answer has ended well."""
        held, self._held = self._held, []
        for delta in held:
            self._pass_on(delta)

    def _may_hold(self, delta: ToolCallPartDelta) -> bool:
        return delta.index >= 0 and not (delta.arguments or self.has_tool_call or self.restartable)

    def _pass_on(self, delta: Delta) -> None:
        if type(delta) is TextPartDelta:
            self.has_text = self.has_output = True
            self._pieces.append(delta.text)
            if self._on_text:
                self._on_text(delta.text)
        elif self._on_delta:
            self.has_output = True
            self.has_tool_call = self.has_tool_call or type(delta) is not ReasoningPartDelta
        if self._on_delta:
            self._on_delta(delta)

    def _new_part(self, delta: Delta) -> Delta | None:
        if not self.is_behind:
            return delta
        if isinstance(delta, ReasoningPartDelta):
            return None
        if isinstance(delta, TextPartDelta):
            repeated = delta.text[: len(self._expected) - self._matched]
            if self._expected.startswith(repeated, self._matched):
                self._matched += len(repeated)
                rest = delta.text[len(repeated) :]
                return TextPartDelta(rest) if rest else None
        raise MalformedResponseError(
            "Its answer does not go on from the text that was sent.", code=DIVERGED, blameless=True
        )
