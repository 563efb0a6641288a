"""Keeps Atlas's keys out of a conversation, whoever put them in: a user, a tool or a model."""

from collections.abc import Collection
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from atlas_core.redaction import mask

Value = TypeVar("Value")

#: Fields that hold Atlas's own vocabulary, which a key that is a plain word must not mangle.
_STRUCTURAL = frozenset({"role", "kind", "outcome", "purpose", "protocol", "model", "media_type"})


def masked(value: Value, secrets: Collection[str]) -> Value:
    """A record, or decoded JSON, with `secrets` taken out of all its text."""
    return _masked(value, secrets) if secrets else value  # type: ignore[no-any-return]


def _masked(value: Any, secrets: Collection[str]) -> Any:
    if isinstance(value, str):
        return mask(value, secrets)
    if isinstance(value, list | tuple):
        return type(value)(_masked(item, secrets) for item in value)
    if isinstance(value, dict):
        return {_masked(key, secrets): _masked(item, secrets) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in fields(value) if field.name not in _STRUCTURAL)
        return replace(value, **{name: _masked(getattr(value, name), secrets) for name in names})
    return value
