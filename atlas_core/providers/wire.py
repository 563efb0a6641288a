"""JSON to and from providers, who may send any value in any place."""

import base64
import json
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import orjson

from atlas_core.common.exact_json import loads_exactly
from atlas_core.common.limits import NESTING, too_deep
from atlas_core.providers.faults.fault import Fault

Json = dict[str, Any]

# Keeps sums of counts, and their costs, within a database's integers.
_MOST_TOKENS = 2**31 - 1
_NUMBER = (int, float)
# A tool's arguments lie some levels down in a reply.
_REPLY_NESTING = 2 * NESTING
_SHALLOW_BYTES = 2 * _REPLY_NESTING


def dumps(value: object) -> bytes:
    """Compact JSON in UTF-8. Raises TypeError or ValueError for what is no JSON."""
    try:
        return orjson.dumps(value, default=dict)
    except orjson.JSONEncodeError:
        # orjson refuses lone surrogates and integers past 64 bits.
        return fix_surrogates(json.dumps(value, default=dict, ensure_ascii=False)).encode()


def loads(data: bytes) -> Any:
    """Raises ValueError. A string may hold half a surrogate pair, whose other half may follow."""
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError:
        return loads_exactly(data.decode("utf-8-sig", "replace"), _REPLY_NESTING)
    # orjson reads more levels than Python can compare or write. Few replies need the full look.
    if len(data) > _SHALLOW_BYTES and _may_be_deep(data) and too_deep(value, _REPLY_NESTING):
        raise ValueError("nested too deeply")
    return value


def _may_be_deep(data: bytes) -> bool:
    return data.count(b"[") + data.count(b"{") > _REPLY_NESTING


def fix_surrogates(text: str) -> str:
    """Joins surrogate pairs and replaces lone halves, which no UTF-8 writer accepts."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def map_strings(value: Any, change: Callable[[str], str], levels: int = _REPLY_NESTING) -> Any:
    """A copy of decoded JSON with each string changed, and None for what lies too deep."""
    if isinstance(value, str):
        return change(value)
    if not isinstance(value, dict | list):
        return value
    if not levels:
        return None
    if isinstance(value, list):
        return [map_strings(item, change, levels - 1) for item in value]
    return {change(key): map_strings(item, change, levels - 1) for key, item in value.items()}


def without_none(fields: Mapping[str, Any]) -> Json:
    """The fields that have a value."""
    return {name: value for name, value in fields.items() if value is not None}


def as_object(value: object) -> Json:
    """Null is read as empty. Any other type raises `Fault`, so that no output is lost."""
    if isinstance(value, dict):
        return value
    return {} if value is None else _refuse(value, "an object")


def as_objects(value: object) -> list[Json]:
    """Like `as_object`, for a list of objects."""
    if isinstance(value, list):
        return list(map(as_object, value))
    return [] if value is None else _refuse(value, "a list")


def as_text(value: object) -> str:
    """Like `as_object`, for a string."""
    if isinstance(value, str):
        return value
    return "" if value is None else _refuse(value, "text")


def as_bytes(value: object) -> bytes:
    """Like `as_object`, for base64 in either alphabet."""
    try:
        return base64.b64decode(as_text(value).replace("-", "+").replace("_", "/"))
    except ValueError:
        _refuse(value, "base64")


def as_index(value: object) -> int | str | None:
    """A value that can be a dict's key, else None."""
    return value if isinstance(value, int | str) else None


def _refuse(value: object, wanted: str) -> NoReturn:
    raise Fault(
        "malformed_response", f"The reply has a {type(value).__name__} in place of {wanted}."
    )


def dig(value: Any, *path: str) -> Any:
    """What lies at `path`, or None."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def count(value: Any, *path: str) -> int:
    """The count at `path`, or 0: an odd figure is no reason to lose an answer."""
    number = dig(value, *path)
    return int(number) if isinstance(number, _NUMBER) and 0 < number <= _MOST_TOKENS else 0


def to_base64(data: bytes) -> str:
    """Standard base64, as text."""
    return base64.b64encode(data).decode()
