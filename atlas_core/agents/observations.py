"""What a tool call and its result say about a run's progress, judged from their text alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import unquote

from atlas_core.agents.tools.arguments import canonical
from atlas_core.agents.tools.results import Attachment
from atlas_core.common import limits
from atlas_core.messages import ToolCall

#: A tool's name and canonical arguments.
CallKey = tuple[str, str]

#: A result up to this length is a message. A longer one is data, which may mention anything.
_MESSAGE_CHARACTERS = 500
_COMPARED_CHARACTERS = 4_000

# Many tools report a failure by returning it.
_STARTS_AS_ERROR = re.compile(
    r"""[\s{"'\[]*(?:\w{0,40}(?:error|exception)|failed|failure|cannot|could not|unable"""
    r"""|invalid|forbidden|unauthori[sz]ed|timed out|traceback|fatal"""
    r"""|(?:\w{1,12} )?(?:denied|refused|unavailable))\b"""
    r"""(?!["']?: ?(?:null|none|false|0\b|""|\[]))""",
    re.IGNORECASE,
)
_MENTIONS_ERROR = re.compile(
    r"(?<!\b0 )(?<!\bno )(?:error|exception|failed|denied|refused|unavailable|timed out"
    r"|forbidden|unauthori[sz]ed|bad gateway|too many requests|rate limit|went wrong)\b"
    r"""(?!["']?[:=] ?(?:null|none|false|0\b|""|\[]))|"(?:ok|success)": ?false""",
    re.IGNORECASE,
)
_FOUND_NOTHING = re.compile(
    r"\b(?:not found|no such|nothing (?:was )?found|does not exist|(?:could|did)(?: not|n't) find"
    r"|(?:no|0) (?:\w{1,20} ){0,2}(?:results?|match(?:es)?|hits))\b"
    r'|^\[]$|"(?:results|items|hits|matches)": ?\[]',
    re.IGNORECASE,
)
_NOT_FINISHED = re.compile(
    r"\b(?:pending|in[ _]progress|running|queued|processing|waiting|starting|building|provisioning"
    r"|not (?:yet|ready|finished|done|completed?))\b",
    re.IGNORECASE,
)
# What differs between two occurrences of one error: ids, times and durations.
_NOISE = re.compile(
    r"\b(?:request|req|trace|correlation|incident|ref(?:erence)?|attempt|retry|try|pid|ray|id)"
    r"""["']?[ :=#_-]{1,3}["']?(?=[\w-]{0,64}\d)[\w-]{1,64}"""
    r"""|(?:request|req|trace|correlation)[ _-]?id["']?[ :=#]{1,3}["']?[\w-]{1,64}"""
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|\b\d{4}-\d\d-\d\d[T ](?=\d\d:)"
    r"|(?<!\d)\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?Z?(?!\d)"
    r"|\b\d{1,9}(?:\.\d{1,9})? ?(?:[mnµ]?s|secs?|(?:milli)?seconds?)\b"
    r"|\b\d{5,20}(?:\.\d{1,9})?\b|\b[0-9a-f]{6,64}\b|\b(?=[a-z_]{0,63}\d)\w{12,64}\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W_]+")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+")
_SLEEPS = frozenset({"sleep", "wait", "pause"})
#: Tools with such a name take one more step each time, though their result may not show it.
_MOVES = frozenset({"next", "previous", "prev", "scroll", "press", "move", "step", "back", "undo"})


@dataclass(frozen=True, slots=True)
class CallObservation:
    """A call with its result."""

    key: CallKey
    text: str
    #: Equal for the same result. An error's ids and times do not count.
    fingerprint: int
    #: Equal also for results that differ only in what may be an id or a time.
    outline: int = 0
    #: It raised, or its result reads as an error.
    failed: bool = False
    #: It failed, or found nothing.
    fruitless: bool = False
    #: The call sleeps, or its result says that something is still under way.
    waits: bool = False
    argument_words: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls, call: ToolCall, text: str, attachments: tuple[Attachment, ...] = (), *, failed: bool
    ) -> Self:
        """`failed` says that the tool raised, or was denied."""
        message = text if len(text) <= _MESSAGE_CHARACTERS else ""
        failed = failed or bool(_STARTS_AS_ERROR.match(text) or _MENTIONS_ERROR.search(message))
        files = tuple((each.data, each.url) for each in attachments)
        outline = hash((_without_noise(text), files))
        return cls(
            key_of(call),
            text[:_COMPARED_CHARACTERS],
            outline if failed else hash((text, files)),
            outline,
            failed,
            failed or bool(_FOUND_NOTHING.search(message)),
            not failed and (sleeps(call) or bool(_NOT_FINISHED.search(message))),
            frozenset(word for value in _values(call.arguments) for word in _words(value)),
        )

    def fails_like(self, other: "CallObservation") -> bool:
        """Whether the two results are the same, apart from the arguments that they repeat."""
        if self.outline == other.outline:
            return True
        echoed = self.argument_words | other.argument_words
        own, others = (
            [word for word in _words(_without_noise(each.text)) if word not in echoed]
            for each in (self, other)
        )
        return bool(own) and own == others


def key_of(call: ToolCall) -> CallKey:
    """Equal for calls that differ only in how they were written."""
    if call.broken_arguments is not None:
        return call.name, call.broken_arguments
    return call.name, "…" if limits.too_deep(call.arguments) else canonical(call.arguments)


def sleeps(call: ToolCall) -> bool:
    """Whether the call lets time pass, by its tool's name or as a shell command."""
    commands = (value for value in call.arguments.values() if isinstance(value, str))
    return _is_named(call, _SLEEPS) or any(re.match(r"sleep \d", each) for each in commands)


def moves(call: ToolCall) -> bool:
    """Whether the call is one step of a movement, such as `scroll` or `click_next`."""
    return _is_named(call, _MOVES)


def _is_named(call: ToolCall, words: frozenset[str]) -> bool:
    return not words.isdisjoint(map(str.lower, _NAME_WORD.findall(call.name)))


def _without_noise(text: str) -> str:
    """`text` without ids and times. In a long text, only the start and the end are searched."""
    head, rest = text[:_COMPARED_CHARACTERS], text[_COMPARED_CHARACTERS:]
    middle, tail = rest[:-_COMPARED_CHARACTERS], rest[-_COMPARED_CHARACTERS:]
    return _NOISE.sub("#", head) + middle + _NOISE.sub("#", tail)


def _words(text: str) -> list[str]:
    return _WORD.findall(unquote(text[:_COMPARED_CHARACTERS]).lower())


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    else:
        yield str(value)
