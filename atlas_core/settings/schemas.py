"""JSON Schemas, as settings and MCP servers give them. No reference is ever fetched."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jsonschema.protocols import Validator
    from referencing import Resource

MOST_VIOLATIONS = 5
_LONGEST_CAUSE = 400
_ENDLESS = "refers to itself without end"


def check_schema(schema: Mapping[str, Any]) -> None:
    """Raise ValueError, with the cause, for a schema that no value could be checked against."""
    from jsonschema import SchemaError
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    try:
        dialect = _dialect(schema)
        dialect.check_schema(dict(schema))
        root = Resource.from_contents(schema, default_specification=DRAFT202012)
        for resolver, reference in _references(root, Registry().resolver_with_root(root)):
            try:
                resolver.lookup(reference)
            except Unresolvable:
                raise ValueError(_outside(reference)) from None
        _violations(schema, None)
    except SchemaError as error:
        cause = locate(error.absolute_path, error.message)
        raise ValueError(f"is not a valid JSON Schema: {cause}") from None
    except RecursionError:
        raise ValueError(_ENDLESS) from None


def violations(schema: Mapping[str, Any], value: object) -> list[str]:
    """The first few ways in which `value` misses the schema."""
    from referencing.exceptions import Unresolvable

    try:
        return _violations(schema, value)
    except Unresolvable as error:
        return [f"the schema {_outside(error.ref)}"]
    except RecursionError:
        return [f"the schema {_ENDLESS}"]
    except OverflowError:
        return ["a number is too large to check"]


def _violations(schema: Mapping[str, Any], value: object) -> list[str]:
    from referencing import Registry

    # Without a registry of its own, jsonschema downloads what a $ref names.
    validator = _dialect(schema)(dict(schema), registry=Registry())
    errors = islice(validator.iter_errors(value), MOST_VIOLATIONS)  # type: ignore[arg-type]
    return [locate(error.absolute_path, error.message) for error in errors]


def locate(path: Iterable[object], cause: str) -> str:
    """A cause with the place of its value. A long one keeps both ends: the rule comes last."""
    line = ": ".join(filter(None, (".".join(map(str, path)), cause)))
    half = _LONGEST_CAUSE // 2
    return line if len(line) <= _LONGEST_CAUSE else f"{line[:half]} … {line[-half:]}"


def _outside(reference: str) -> str:
    return (
        f"refers to {reference[:100]!r}, which is not in the schema itself; "
        "nothing is fetched, so put it under $defs"
    )


def _dialect(schema: Mapping[str, Any]) -> "type[Validator]":
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for

    if not isinstance(schema.get("$schema", ""), str):
        raise ValueError("is not a valid JSON Schema: $schema should be text")
    return validator_for(schema, default=Draft202012Validator)


def _references(resource: "Resource[Any]", resolver: Any) -> Iterator[tuple[Any, str]]:
    if isinstance(resource.contents, Mapping):
        for keyword in ("$ref", "$dynamicRef"):
            if keyword in resource.contents:
                yield resolver, str(resource.contents[keyword])
    for inner in resource.subresources():
        yield from _references(inner, resolver.in_subresource(inner))
