"""One turn of a conversation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal

from atlas_core.messages.parts import (
    Document,
    Image,
    NativePart,
    Part,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolResult,
)

Role = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True, init=False, repr=False)
class Message:
    """One turn. `parts` holds its content in order, and the other attributes are views of that.

    `dataclasses.replace` can change either `parts` or a view. A changed view leaves the other
    parts in their places.

    Args:
        role: Who speaks. A tool's result has the role "tool".
        text: The text, which comes before the images and the tool calls.
        images: Images from a user or a tool.
        tool_calls: The calls of an assistant's turn.
        tool_call_id: The call that a tool's result answers.
        tool_name: That tool's name.
        is_error: Whether that tool failed.
        parts: The content in order, in place of `text`, `images` and `tool_calls`. A string
            stands for a `TextPart`.

    Raises:
        TypeError: Both `parts` and one of the three were given.
    """

    role: Role
    #: The text parts: an assistant's joined as they are, anyone else's by line breaks.
    text: str = field(default="", compare=False)
    images: tuple[Image, ...] = field(default=(), compare=False)
    tool_calls: tuple[ToolCall, ...] = field(default=(), compare=False)
    tool_call_id: str | None = field(default=None, compare=False)
    tool_name: str | None = field(default=None, compare=False)
    is_error: bool = field(default=False, compare=False)
    parts: tuple[Part, ...] = ()
    #: `parts` again. `replace` passes on every field, and this tells which one it changed.
    _old_parts: tuple[Part, ...] | None = field(default=None, compare=False)

    def __init__(
        self,
        role: Role,
        text: str = "",
        images: Iterable[Image] = (),
        tool_calls: Iterable[ToolCall] = (),
        tool_call_id: str | None = None,
        tool_name: str | None = None,
        is_error: bool = False,
        *,
        parts: Iterable[Part | str] | None = None,
        _old_parts: tuple[Part, ...] | None = None,
    ) -> None:
        result = None
        own: tuple[Part, ...]
        if parts is None:
            images, tool_calls = tuple(images), tuple(tool_calls)
            own = (TextPart(text), *images, *tool_calls) if text else (*images, *tool_calls)
        else:
            if _old_parts is None and (text or images or tool_calls):
                raise TypeError("Give a Message either parts, or text, images and tool_calls.")
            own = tuple([TextPart(part) if isinstance(part, str) else part for part in parts])
            unchanged = _old_parts is not None and _same(own, _old_parts)
            if len(own) == 1 and isinstance(own[0], ToolResult) and (unchanged or role == "tool"):
                result, own = own[0], tuple(own[0].parts)
                if not unchanged:
                    tool_call_id, tool_name, is_error = result.call_id, result.name, result.is_error
            if unchanged:
                own = _with_text(own, text, _separator(role))
                own = _with_each(_with_each(own, Image, images), ToolCall, tool_calls)
            text, images, tool_calls = _views(own, role)
        if role == "tool":
            own = (_result(result, tool_call_id, own, tool_name, is_error),)
        fields = {
            "role": role,
            "text": text,
            "images": images,
            "tool_calls": tool_calls,
            "tool_call_id": tool_call_id,
            "tool_name": tool_name,
            "is_error": is_error,
            "parts": own,
            "_old_parts": own,
        }
        object.__setattr__(self, "__dict__", fields)

    def __repr__(self) -> str:
        return f"Message({self.role!r}, parts={self.parts!r})"

    @property
    def content(self) -> tuple[Part, ...]:
        """The parts or, for a tool's result, the parts inside it."""
        result = self.parts[0] if self.role == "tool" else None
        return result.parts if isinstance(result, ToolResult) else self.parts

    @property
    def documents(self) -> tuple[Document, ...]:
        """The documents among its content."""
        return tuple(part for part in self.content if isinstance(part, Document))

    @property
    def reasoning(self) -> str:
        """The reasoning that the model showed; empty where it showed none."""
        return "\n\n".join(p.text for p in self.parts if isinstance(p, ReasoningPart) and p.text)

    def without_state(self) -> "Message":
        """An assistant's turn without signatures and the like, which an edited history voids."""
        if self.role != "assistant" or not any(part.state for part in self.parts):
            return self
        kept = (part for part in self.parts if not isinstance(part, NativePart))
        return Message(self.role, parts=[replace(part, state=None) for part in kept])


def _separator(role: Role) -> str:
    return "" if role == "assistant" else "\n"


def _result(
    given: ToolResult | None,
    call_id: str | None,
    parts: tuple[Part, ...],
    name: str | None,
    failed: bool,
) -> ToolResult:
    """The part of a tool's message. It keeps the cache mark and the state of one that was given."""
    if given is None:
        return ToolResult(call_id, parts, name, failed)
    if given.parts is parts and (given.call_id, given.name, given.is_error) == (
        call_id,
        name,
        failed,
    ):
        return given
    return ToolResult(call_id, parts, name, failed, cache=given.cache, state=given.state)


def _views(
    parts: tuple[Part, ...], role: Role
) -> tuple[str, tuple[Image, ...], tuple[ToolCall, ...]]:
    texts, images, calls = [], [], []
    for part in parts:
        if isinstance(part, TextPart):
            texts.append(part.text)
        elif isinstance(part, ToolCall):
            calls.append(part)
        elif isinstance(part, Image):
            images.append(part)
    return _separator(role).join(texts), tuple(images), tuple(calls)


def _same(parts: Sequence[Part], others: Sequence[Part]) -> bool:
    return len(parts) == len(others) and all(a is b for a, b in zip(parts, others, strict=True))


def _with_each(parts: tuple[Part, ...], kind: type, new: Iterable[Part]) -> tuple[Part, ...]:
    """`new` takes the places of the parts of that kind, in turn. Any more go at the end."""
    rest = iter(new)
    placed = [next(rest, None) if isinstance(part, kind) else part for part in parts]
    return (*filter(None, placed), *rest)


def _with_text(parts: tuple[Part, ...], text: str, separator: str) -> tuple[Part, ...]:
    runs = [part for part in parts if isinstance(part, TextPart)]
    old = [run.text for run in runs]
    if separator.join(old) == text:
        return parts
    if not runs:
        at = next((i for i, p in enumerate(parts) if not isinstance(p, ReasoningPart)), len(parts))
        return (*parts[:at], TextPart(text), *parts[at:])
    texts = iter(_divided(text, old, separator))
    changed = (replace(p, text=next(texts)) if isinstance(p, TextPart) else p for p in parts)
    return tuple(p for p in changed if not isinstance(p, TextPart) or p.text or p.state)


def _divided(text: str, old: list[str], separator: str) -> list[str]:
    """`text` in as many runs as `old` has, so that each stays beside the same attachments."""
    if separator and text.count(separator) == separator.join(old).count(separator):
        lines = iter(text.split(separator))
        return [separator.join(islice(lines, run.count(separator) + 1)) for run in old]
    first, last, start, end = 0, len(old) - 1, 0, len(text)
    while first < last and text.startswith(old[first] + separator, start):
        first, start = first + 1, start + len(old[first] + separator)
    while first < last and text.endswith(separator + old[last], start, end):
        last, end = last - 1, end - len(separator + old[last])
    return [*old[:first], text[start:end], *[""] * (last - first), *old[last + 1 :]]
