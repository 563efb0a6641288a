"""Separates reasoning that a model writes between <think> tags, at the start of its text."""

import re

_OPEN, _CLOSE = "<think>", "</think>"
#: Characters after the opening tag that tell whether the answer only talks about it.
_LOOKAHEAD = 24
_MOST_LEADING_SPACE = 64
_TALK = re.compile(
    r"(?: ?(?:\.\.\.|…) ?)?(?:</think>)?"
    r" (?:and|or|is|are|was|tags?|blocks?|elements?|tokens?|marks|opens|starts|begins|means)\b"
)


class ThinkTagSplitter:
    """Takes an answer's text in pieces. The outcome does not depend on where they are cut."""

    #: None while the start of the text could still be either.
    thinks: bool | None = None
    #: The closing tag has come.
    closed = False
    #: The characters that were reasoning, tags, or the space around them.
    taken = 0
    _held = ""
    _has_reasoning = False
    #: From here on, all that comes is text.
    done = False

    def feed(self, piece: str, *, last: bool = False) -> tuple[str, str]:
        """The reasoning and the text that this piece settles. With `last`, nothing is held back."""
        if self.done:
            return "", piece
        self.taken += len(piece)
        self._held += piece
        if self.thinks is None:
            self._decide(last)
        reasoning = self._reasoning(last) if self.thinks and not self.closed else ""
        if self.closed:
            self._held = self._held.lstrip()
        if self.thinks is False or (self.closed and self._held):
            self.done, self.taken = True, self.taken - len(self._held)
            return reasoning, self._held
        return reasoning, ""

    def _decide(self, last: bool) -> None:
        start = self._held.lstrip()
        if len(self._held) - len(start) > _MOST_LEADING_SPACE:
            self.thinks = False
        elif start.startswith(_OPEN):
            rest = start[len(_OPEN) :]
            if last or len(rest) >= _LOOKAHEAD or rest.startswith("\n"):
                self.thinks = not _TALK.match(rest[:_LOOKAHEAD])
                self._held = rest if self.thinks else self._held
        elif last or not _OPEN.startswith(start):
            self.thinks = False

    def _reasoning(self, last: bool) -> str:
        text, tag, rest = self._held.partition(_CLOSE)
        self.closed = bool(tag)
        if not (tag or last):
            # What may be the start of the closing tag waits, and so does the space before it.
            cut = text.rfind("<", -len(_CLOSE))
            sure = (text[:cut] if cut >= 0 and _CLOSE.startswith(text[cut:]) else text).rstrip()
            keep = max(len(sure), len(text) - len(_CLOSE) - _MOST_LEADING_SPACE)
            text, rest = text[:keep], text[keep:]
        else:
            text = text.rstrip()
        self._held = rest
        text = text if self._has_reasoning else text.lstrip()
        self._has_reasoning |= bool(text)
        return text


def has_tag(text: str) -> bool:
    """Whether a whole answer holds either tag."""
    return _OPEN in text or _CLOSE in text


def with_implied_tag(text: str) -> tuple[str, int]:
    """Some chat templates write the opening tag themselves, so only the closing one comes.

    Returns the reasoning before a closing tag on a line of its own, and how many characters it
    takes from `text`. Only a whole answer can be read so.
    """
    reasoning, tag, rest = text.partition(f"\n{_CLOSE}\n")
    is_quoted = _OPEN in reasoning or reasoning.count("```") % 2
    if not tag or is_quoted or not rest.strip():
        return "", 0
    return reasoning.strip(), len(text) - len(rest.lstrip())
