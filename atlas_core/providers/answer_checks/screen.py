"""Stands between a decoder and its consumer: takes <think> tags out, and stops repetition."""

from collections.abc import Sequence
from dataclasses import replace

from atlas_core.messages import Delta, Message, OnDelta, ReasoningPartDelta, Request, TextPartDelta
from atlas_core.providers.answer_checks.repetition import RepetitionWatch
from atlas_core.providers.answer_checks.think_tags import (
    ThinkTagSplitter,
    has_tag,
    with_implied_tag,
)


class AnswerScreen:
    """Screens one answer, streamed or whole. Its methods raise `Fault` on endless repetition."""

    #: The answer began with reasoning in tags, so the provider's own events no longer hold.
    rewrites = False
    _taken = 0

    def __init__(self, request: Request, on_delta: OnDelta | None) -> None:
        self._pass_on = on_delta
        self._text, self._reasoning = RepetitionWatch(request), RepetitionWatch(request)
        # Such as several choices or log probabilities, which only the provider's own reply holds.
        verbatim = request.native and request.native.required
        self._tags = None if verbatim else ThinkTagSplitter()
        #: The text that `_tags` has been given, and the reasoning that it has found.
        self._given: list[TextPartDelta] = []
        self._thoughts: list[str] = []

    def on_delta(self, delta: Delta) -> None:
        """Takes the decoder's next delta."""
        if self._tags:
            self._split(self._tags, delta)
        elif type(delta) is TextPartDelta and self._pass_on and not self.rewrites:
            self._text.add(delta.text)  # As `_send` would: this runs for nearly every chunk.
            self._pass_on(delta)
        else:
            self._send(delta)

    def finish(self, text: str, *, truncated: bool, has_calls: bool) -> tuple[str, int]:
        """The reasoning in tags, and how many characters it takes from the start of `text`."""
        if tags := self._tags:
            if not self._pass_on:
                if not has_tag(text):
                    return "", 0
                if (implied := with_implied_tag(text))[1]:
                    self.rewrites = True
                    return implied
                self._split(tags, TextPartDelta(text))
            self._feed(tags, "", last=True)
            if tags.thinks and not (tags.closed or truncated or has_calls):
                # The answer ended well and never closed the tag, so it was no reasoning.
                self._send(TextPartDelta(text))
                return "", 0
            self._taken = tags.taken
        return ("".join(self._thoughts), self._taken) if self.rewrites else ("", 0)

    def check_whole(self, text: str, reasoning: str, *, truncated: bool) -> None:
        """Takes the finished answer, with its reasoning if it never got past that."""
        self._text.check_whole(text, truncated=truncated)
        self._reasoning.check_whole(reasoning, truncated=truncated)

    def _split(self, tags: ThinkTagSplitter, delta: Delta) -> None:
        if isinstance(delta, TextPartDelta):
            self._given.append(delta)
            self._feed(tags, delta.text)
            return
        if tags.thinks is None and self._given:
            self._feed(tags, "", last=True)
        elif tags.thinks is None and (not isinstance(delta, ReasoningPartDelta) or delta.text):
            self._tags = None  # The server tells reasoning from text itself.
        self._send(delta)

    def _feed(self, tags: ThinkTagSplitter, piece: str, *, last: bool = False) -> None:
        reasoning, text = tags.feed(piece, last=last)
        if tags.done:
            self._tags, self._taken = None, tags.taken
        if tags.thinks:
            self.rewrites = True
            self._thoughts.append(reasoning)
            if reasoning:
                self._send(ReasoningPartDelta(reasoning))
            if text:
                self._send(TextPartDelta(text))
        elif tags.done:
            for delta in self._given:
                self._send(delta)

    def _send(self, delta: Delta) -> None:
        if self._pass_on is None:
            return
        if type(delta) is TextPartDelta:
            self._text.add(delta.text)
        elif type(delta) is ReasoningPartDelta:
            self._reasoning.add(delta.text)
        self._pass_on(replace(delta, native=None) if self.rewrites and delta.native else delta)


def follows_tool_result(messages: Sequence[Message]) -> bool:
    """Whether a tool's result has come since the model last spoke."""
    for message in reversed(messages):
        if message.role in ("tool", "assistant"):
            return message.role == "tool"
    return False
