"""Keeps the files in a conversation's history from making it impossible to send."""

from dataclasses import replace
from typing import TypeGuard

from atlas_core.agents.tools.results import FILE_BYTES, Attachment, left_out
from atlas_core.messages import Document, Message, Part, Request


def optional_files(request: Request, question: Message | None) -> list[int]:
    """The places of the messages whose files an answer can do without.

    Those are tools' results and, given the present `question`, what the user attached earlier.
    """
    places, before_question, answered = [], False, False
    for place in reversed(range(len(request.messages))):
        message = request.messages[place]
        is_optional = answered or message.role == "tool"
        if is_optional and any(_is_file(part, message.role) for part in message.content):
            places.append(place)
        before_question = before_question or message is question
        answered = answered or (before_question and message.role == "assistant")
    return places


def fit_files(request: Request, question: Message | None, *, refused: bool) -> Request:
    """`request`, with notes in place of the oldest optional files beyond the size limit.

    If a model has `refused` the request, every optional file is replaced.
    """
    if not (places := optional_files(request, question if refused else None)):
        return request
    room = -1 if refused else FILE_BYTES
    why = "the model cannot take it" if refused else "newer files have taken its place"
    messages = list(request.messages)
    for place in places:
        message = messages[place]
        room -= sum(len(part.data) for part in message.content if isinstance(part, Attachment))
        if room < 0:
            parts = (_instead(part, why, message.role) for part in message.content)
            messages[place] = replace(message, parts=tuple(parts))
    return replace(request, messages=tuple(messages))


def _is_file(part: Part, role: str) -> TypeGuard[Attachment]:
    """Whether the part is a file that a model may refuse. A user's document with text is not."""
    is_text = isinstance(part, Document) and bool(part.extracted_text or part.text)
    return isinstance(part, Attachment) and (role == "tool" or not is_text)


def _instead(part: Part, why: str, role: str) -> Part:
    return left_out(part, why) if _is_file(part, role) else part
