"""Detects a model that writes the same text over and over."""

import re

from atlas_core.errors import REPETITION
from atlas_core.messages import Request
from atlas_core.providers.faults.fault import Fault

#: A stream is looked at each time it has grown by this many characters.
_STEP = 128
#: The end of the text that is searched for, further back, to find the repeated unit's length.
_PROBE = 256
_LONGEST_UNIT = 2_048
#: Words are a loop from this many repeats, within these bounds on the characters in all.
_REPEATS, _LEAST_SPAN, _USUAL_SPAN = 300, 600, 8_000
_FEWEST_REPEATS = 8
#: Rules, tables and lists of numbers repeat honestly, so they get this many characters.
_DATA_SPAN = 32_768
_BLANK_SPAN = 4_096
#: Less is needed of a phrase that goes on to the output limit.
_REPEATS_AT_LIMIT = 16

_DATA_WORD = re.compile(r"(?:null|none|nil|true|false|nan|n/a|nbsp|t[dhr]|br)\b|\d\w*", re.I)
_LETTER = re.compile(r"[^\W\d_]")
_TIMES = re.compile(r"(\d[\d,]{0,8}) ?(?:times|copies|repetitions)\b", re.I)


class RepetitionWatch:
    """Watches one answer's text, or its reasoning. Its methods raise `Fault` on a loop."""

    __slots__ = ("_fresh", "_request", "_tail")

    def __init__(self, request: Request) -> None:
        self._request = request
        self._tail = self._fresh = ""

    def add(self, piece: str) -> None:
        """Takes a stream's next piece."""
        self._fresh += piece
        if len(self._fresh) >= _STEP:
            self._tail, self._fresh = self._tail[-_DATA_SPAN:] + self._fresh, ""
            if unit := _last_unit(self._tail):
                self._refuse(self._tail, unit, _span(unit))

    def check_whole(self, text: str, *, truncated: bool) -> None:
        """Takes the finished text. `truncated` says that it ran into the output limit."""
        if truncated and len(text) >= _PROBE and text[-_PROBE:].isspace():
            raise _stopped("blank space")
        if len(text) < _LEAST_SPAN or not (unit := _last_unit(text := text.rstrip())):
            return
        if _is_data(unit):
            if truncated:
                self._refuse(text, unit, _USUAL_SPAN)
        elif truncated and len((unit * 2).split()) > 3:
            at_limit = max(_LEAST_SPAN, _REPEATS_AT_LIMIT * len(unit))
            self._refuse(text, unit, min(at_limit, _span(unit)))
        else:
            self._refuse(text, unit, _span(unit))

    def _refuse(self, text: str, unit: str, span: int) -> None:
        size = len(unit)
        if _repeats_for(text, size, span) and _repeats_for(text, size, size * self._asked_for()):
            raise _stopped(f"the same {size} characters")

    def _asked_for(self) -> int:
        """The repeats to allow because the user asks for them, as in "say it 500 times"."""
        asked = next((m.text for m in reversed(self._request.messages) if m.role == "user"), "")
        counts = (int(count.replace(",", "")) for count in _TIMES.findall(asked[-2_000:]))
        # Models count badly.
        return max(counts, default=0) * 3 // 2


def _stopped(what: str) -> Fault:
    message = f"The model kept repeating {what}, so its answer was not used."
    return Fault("malformed_response", message, code=REPETITION, should_retry=False, blameless=True)


def _last_unit(text: str) -> str:
    """What the end of `text` may be repeating; empty where that end is new."""
    start = len(text) - _PROBE
    if start <= 0:
        return ""
    earlier = text.rfind(text[start:], max(0, start - _LONGEST_UNIT), len(text) - 1)
    return text[earlier - start :] if earlier >= 0 else ""


def _repeats_for(text: str, size: int, span: int) -> bool:
    return span <= size or (len(text) >= span and text[-span:-size] == text[size - span :])


def _span(unit: str) -> int:
    if _is_data(unit):
        return _BLANK_SPAN if unit.isspace() else _DATA_SPAN
    longest = max(_USUAL_SPAN, _FEWEST_REPEATS * len(unit))
    return max(_LEAST_SPAN, min(_REPEATS * len(unit), longest))


def _is_data(unit: str) -> bool:
    """Whether it is a table's row, padding, or made of signs, numbers and literals alone."""
    if ("|" in unit and "\n" in unit) or (len(unit) == 1 and unit.isascii()):
        return True
    # The unit may begin in the middle of a word.
    gap = re.search(r"[^\w/]", unit)
    start = gap.start() if gap else 0
    return not _LETTER.search(_DATA_WORD.sub("", unit[start:] + unit[:start]))
