"""Refuses a request that is past a limit or cannot be right, before any model sees it."""

from collections.abc import Mapping
from typing import NoReturn

from atlas_core.common import limits
from atlas_core.errors import InvalidRequestError
from atlas_core.events import Scope
from atlas_core.messages import (
    Document,
    EmbeddingRequest,
    Image,
    MediaRequest,
    NativePart,
    ReasoningPart,
    Request,
    TextPart,
    ToolCall,
    TranscriptionRequest,
    texts_of,
)

_OTHER_PARTS = (TextPart, ToolCall, ReasoningPart, NativePart)
#: Budgets, limits and the reading of the reply depend on these.
_OWN_FIELDS = frozenset(
    {"model", "messages", "input", "contents", "stream"}
    | {"max_tokens", "max_completion_tokens", "max_output_tokens"}
)


def check_request(
    request: Request | MediaRequest, scope: Scope, timeout: float | None = None
) -> int:
    """The characters of its text. Raises `InvalidRequestError`, whose `code` names the option."""
    if isinstance(request, Request):
        attached = _check_parts(request)
    else:
        attached = len(request.audio) if isinstance(request, TranscriptionRequest) else 0
    characters = sum(map(len, texts_of(request)))
    if characters > limits.PROMPT_CHARACTERS:
        raise InvalidRequestError(
            f"The prompt has {characters:,} characters, over the limit of "
            f"{limits.PROMPT_CHARACTERS:,}. Send less text."
        )
    if attached > limits.ATTACHMENT_BYTES:
        raise InvalidRequestError(
            f"The attachments are over the limit of {limits.ATTACHMENT_BYTES // limits.MIB} MiB. "
            "Send fewer or smaller ones."
        )
    user: object = scope.user
    if user is not None and not (isinstance(user, str) and len(user) <= limits.NAME_CHARACTERS):
        _refuse("user", f"a string of at most {limits.NAME_CHARACTERS} characters")
    if timeout is not None and not timeout > 0:
        _refuse("timeout", "more than 0 seconds")
    if isinstance(request, Request):
        _check_options(request)
    elif not (characters or attached or _has_token_ids(request)):
        raise InvalidRequestError("The input is empty. Give the model something to work on.")
    return characters


def _check_parts(request: Request) -> int:
    """The bytes of its attachments."""
    attached = 0
    for index, message in enumerate(request.messages):
        for part in message.content:
            if isinstance(part, _OTHER_PARTS):
                continue
            if not isinstance(part, Image | Document):
                wanted = 'made of parts, with a ToolResult only alone and in the role "tool"'
                _refuse(f"messages[{index}]", wanted)
            data: object = part.data
            if not isinstance(data, bytes | bytearray) or not (data or part.url):
                _refuse(f"messages[{index}]", "given the bytes or the url of each attachment")
            attached += len(data)
    return attached


def _check_options(request: Request) -> None:
    limit: object = request.max_output_tokens
    if limit is not None and not (type(limit) is int and 0 < limit < 2**31):
        _refuse("max_output_tokens", "a whole number of at least 1")
    extra: object = request.extra_body
    if extra is not None:
        if not isinstance(extra, Mapping) or not all(isinstance(name, str) for name in extra):
            _refuse("extra_body", 'a dict such as {"top_k": 20}')
        elif own := _OWN_FIELDS.intersection(extra):
            _refuse("extra_body", f"without {min(own)!r}, which Atlas sets from the call's options")
    choice = request.tool_choice
    if choice not in (None, "auto", "none"):
        names = [tool.name for tool in request.tools]
        if not names or choice not in ("required", *names):
            _refuse("tool_choice", '"auto", "none" or, with tools, "required" or the name of one')


def _has_token_ids(request: MediaRequest) -> bool:
    return isinstance(request, EmbeddingRequest) and bool(request.token_ids)


def _refuse(option: str, wanted: str) -> NoReturn:
    raise InvalidRequestError(f"{option} must be {wanted}.", code=option)
