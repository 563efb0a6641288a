"""A tool call's arguments as JSON, and a tool's parameters in words."""

import json
from collections.abc import Mapping
from typing import Any


def with_whole_numbers(value: Any) -> Any:
    """Decoded JSON with 7.0 as 7: JSON has one type of number, and models write both."""
    if isinstance(value, dict):
        return {key: with_whole_numbers(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_whole_numbers(inner) for inner in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def canonical(arguments: dict[str, Any]) -> str:
    """The same text for arguments that differ only in how they were written."""
    return json.dumps(with_whole_numbers(arguments), sort_keys=True, ensure_ascii=False)


def describe_parameters(schema: Mapping[str, Any]) -> str:
    """Such as `path (string, required), mode ("a" or "w")`."""
    described = [
        f"{name} ({_choices(inner, schema)}{', required' * (name in schema.get('required', ()))})"
        for name, inner in schema.get("properties", {}).items()
    ]
    return ", ".join(described) or "no arguments"


def _choices(schema: Any, root: Mapping[str, Any]) -> str:
    if not isinstance(schema, Mapping):
        return "any value"
    if "anyOf" in schema:
        return " or ".join(_plain_choices(option, root) for option in schema["anyOf"])
    return _plain_choices(schema, root)


def _plain_choices(schema: Any, root: Mapping[str, Any]) -> str:
    if isinstance(schema, Mapping) and "$ref" in schema:
        schema = root.get("$defs", {}).get(schema["$ref"].removeprefix("#/$defs/"))
    if not isinstance(schema, Mapping):
        return "any value"
    if "enum" in schema:
        return " or ".join(json.dumps(choice, ensure_ascii=False) for choice in schema["enum"])
    kind = schema.get("type", "any value")
    return kind if isinstance(kind, str) else " or ".join(kind)
