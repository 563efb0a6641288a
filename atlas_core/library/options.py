"""The keyword options that `Atlas` and `AsyncAtlas` share, and the check of their types."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, TypedDict

from atlas_core.agents.records import Approve
from atlas_core.agents.tools import Tool
from atlas_core.messages import Document, Image, JsonFormat, ToolSpec
from atlas_core.settings import JudgeSettings

#: A function, or the name of a registered tool.
ToolReference = str | Callable[..., Any]
#: Bytes, or a path or open file whose name says what kind it is.
AudioSource = bytes | bytearray | str | Path | BinaryIO


class CallOptions(TypedDict, total=False):
    """What every call takes."""

    #: The user that budgets charge and the log shows.
    user: str | None
    #: Seconds for this call with all its attempts. Reaching it counts against no breaker.
    timeout: float | None


class _AnswerOptions(CallOptions, total=False):
    instructions: str | None
    images: Sequence[Image]
    #: Files for the model to read. Like `images`, they are added to the last message.
    documents: Sequence[Document]
    tool_choice: str | None
    parallel_tool_calls: bool | None
    json_format: JsonFormat | None
    max_output_tokens: int | None
    temperature: float | None
    top_p: float | None
    stop: str | Sequence[str]
    seed: int | None
    presence_penalty: float | None
    frequency_penalty: float | None
    reasoning_effort: str | None
    #: Further fields for the provider's JSON, such as {"top_k": 20}.
    extra_body: Mapping[str, Any] | None


class TextOptions(_AnswerOptions, total=False):
    """What `text` and `stream` take, beside `output`."""

    #: Offered to the model; its calls are returned, not run.
    tools: Iterable[ToolReference | ToolSpec]


class RunOptions(_AnswerOptions, total=False):
    """What an agent's `run` and `stream` take, beside `output`."""

    #: A chain's name, or "provider/model".
    chain: str | None
    #: Any id. The run goes on from this user's conversation of that id, and is saved in it.
    conversation: str | None
    tools: Iterable[ToolReference]
    #: Decides on each tool call that needs approval. Without it, they are denied.
    approve: Approve | None
    #: Tools get it as `ToolContext.deps`.
    deps: Any


class AgentOptions(RunOptions, total=False):
    """What `agent` takes, beside `output`: defaults for its runs, and the rest of its settings."""

    allow: Sequence[str]
    max_steps: int
    max_tool_calls: int
    max_repeats: int
    output_retries: int
    judge: JudgeSettings | Mapping[str, str] | None


def _is_string(value: object) -> bool:
    return isinstance(value, str)


def _is_whole(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def _is_number(value: object) -> bool:
    return _is_whole(value) or (isinstance(value, float) and math.isfinite(value))


def _are_strings(value: object) -> bool:
    return isinstance(value, list | tuple | set | frozenset) and all(map(_is_string, value))


def _are_tools(value: object) -> bool:
    if not isinstance(value, Iterable) or isinstance(value, str | bytes | Mapping):
        return False
    # A generator can be read only once, so its items are checked where they are used.
    items = value if isinstance(value, list | tuple) else ()
    return all(isinstance(item, str | ToolSpec | Tool) or callable(item) for item in items)


def _is_json_format(value: object) -> bool:
    return isinstance(value, JsonFormat) and isinstance(value.schema, Mapping | None)


#: The test of each option, and what passes it. Other options are checked with their request.
_TYPES: dict[str, tuple[Callable[[object], bool], str]] = {
    **dict.fromkeys(
        ("instructions", "tool_choice", "reasoning_effort", "chain"), (_is_string, "a string")
    ),
    **dict.fromkeys(
        ("temperature", "top_p", "presence_penalty", "frequency_penalty"),
        (_is_number, "a finite number"),
    ),
    **dict.fromkeys(
        ("prompt", "text", "size", "voice", "media_type", "language"), (_is_string, "a string")
    ),
    **dict.fromkeys(("seed", "count", "dimensions"), (_is_whole, "a whole number")),
    "texts": (lambda value: isinstance(value, Iterable), "a string or a list of strings"),
    "audio": (
        lambda value: isinstance(value, bytes | bytearray | str | Path) or hasattr(value, "read"),
        "bytes, a path or an open file",
    ),
    **dict.fromkeys(("images", "documents"), (lambda value: isinstance(value, Sequence), "a list")),
    "timeout": (lambda value: isinstance(value, float) or _is_whole(value), "a number of seconds"),
    "parallel_tool_calls": (lambda value: isinstance(value, bool), "True or False"),
    "stop": (lambda value: _is_string(value) or _are_strings(value), "one or more strings"),
    "allow": (_are_strings, "a list of tools' names"),
    "tools": (_are_tools, "a list of functions or registered names"),
    "approve": (callable, "a function"),
    "json_format": (_is_json_format, "JsonFormat(a JSON Schema); for a Python type, use output="),
}


def check_options(options: Mapping[str, object], known: frozenset[str]) -> None:
    """Raises `TypeError` for a misspelt option, or one of the wrong type. None leaves one unset."""
    for name in options:
        if name not in known:
            raise TypeError(
                f"There is no option {name!r}. Choose from: {', '.join(sorted(known))}."
            )
    check_types(**options)


def check_types(**arguments: object) -> None:
    """Raises `TypeError` for an argument of the wrong type."""
    for name, value in arguments.items():
        if value is not None and name in _TYPES and not _TYPES[name][0](value):
            raise TypeError(f"{name} takes {_TYPES[name][1]}. It was given {_kind_of(value)}.")


def check_target(target: object) -> None:
    """Raises `TypeError` unless it is a string."""
    if not isinstance(target, str):
        raise TypeError(
            f'The target is a chain\'s name or "provider/model". It was given {_kind_of(target)}.'
        )


def _kind_of(value: object) -> str:
    """The value's type in words, for an error. The value itself may be long or private."""
    if isinstance(value, type):
        return f"the class {value.__name__}"
    if isinstance(value, list | tuple):
        kinds = sorted({type(item).__name__ for item in value})
        return f"a list of {' and '.join(kinds) or 'nothing'}"
    return repr(value) if isinstance(value, float) else f"a value of type {type(value).__name__}"
