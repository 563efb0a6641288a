"""A conversation's entries, grouped the way that people read them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby

from atlas_core.messages import Document, Message, Part, ToolCall, ToolResult
from atlas_core.records.conversations import Ending, Entry, MessageEntry, Note, Summary


@dataclass(slots=True)
class ToolUse:
    """A tool call with its result."""

    call: ToolCall
    #: None until the call has one.
    result: MessageEntry | None = None


@dataclass(slots=True)
class Thoughts:
    """The reasoning that a model showed before a reply."""

    text: str


@dataclass(slots=True)
class Turn:
    """One run. Try again and Continue make turns that have no question."""

    run_id: str
    #: The position of its first entry.
    position: int
    asked: list[Message] = field(default_factory=list)
    #: What led up to the answer. A string is what the model said between its tool calls.
    work: list[str | Thoughts | ToolUse | Note | Summary] = field(default_factory=list)
    answer: str | None = None
    #: None while it runs.
    ending: Ending | None = None
    #: Try again has put another answer in the place of this one.
    withdrawn: bool = False
    #: The name of the conversation that has its question as it was before an edit.
    edited_from: str | None = None

    @property
    def open_uses(self) -> list[ToolUse]:
        return [part for part in self.work if isinstance(part, ToolUse) and part.result is None]


def group(entries: Iterable[Entry]) -> list[Turn]:
    """One turn for each run, in order."""
    turns: list[Turn] = []
    replaceable: list[Turn] = []
    for run_id, own in groupby(entries, key=lambda entry: entry.run_id):
        first, *rest = own
        turn = Turn(run_id, first.position)
        for item in (first.item, *(entry.item for entry in rest)):
            match item:
                case MessageEntry():
                    _add(turn, item)
                case Ending():
                    turn.ending = item
                case Note("withdrawn"):
                    replaceable = turns[-1:]
                case Note("edited", name):
                    turn.edited_from = name
                case _:
                    turn.work.append(item)
        if turn.ending and turn.ending.kind == "ok" and turn.work:
            turn.answer = str(turn.work.pop())
        if turn.asked or turn.answer is not None:
            for earlier in replaceable:
                earlier.withdrawn = not turn.asked
            replaceable = []
        turns.append(turn)
    return turns


def without_document_content(entry: Entry) -> Entry:
    """The chat shows only a document's name, and masking its content would cost at every draw."""
    item = entry.item
    if not (isinstance(item, MessageEntry) and item.message.documents):
        return entry
    message = Message(item.message.role, parts=map(_name_only, item.message.parts))
    return replace(entry, item=replace(item, message=message))


def _name_only(part: Part) -> Part:
    if isinstance(part, ToolResult):
        return replace(part, parts=tuple(map(_name_only, part.parts)))
    if isinstance(part, Document):
        return Document(media_type=part.media_type, name=part.name)
    return part


def _add(turn: Turn, said: MessageEntry) -> None:
    message = said.message
    if message.role == "user":
        turn.asked.append(message)
    elif message.role == "assistant":
        if message.reasoning:
            turn.work.append(Thoughts(message.reasoning))
        turn.work += [message.text, *map(ToolUse, message.tool_calls)]
    elif message.role == "tool":
        for use in turn.open_uses[:1]:
            use.result = said
