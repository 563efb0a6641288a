"""What users import and call explains itself in `help()` and in their editor."""

import importlib
import inspect
import re
import typing

import pytest

from atlas_core import AsyncAtlas, Atlas
from atlas_core.library import asynchronous, blocking, providers, streams

MODULES = ["", ".errors", ".events", ".agents.records", ".gateway", ".testing"]
#: Users get these from methods, and do not import them.
RETURNED = [
    *(blocking.Agent, blocking.Provider, asynchronous.AsyncAgent, providers.AsyncProvider),
    *(streams.TextStream, streams.AsyncTextStream, streams.RunStream, streams.AsyncRunStream),
]


def exported(module):
    defined = [n for n, v in vars(module).items() if inspect.getmodule(v) is module]
    values = [getattr(module, name) for name in getattr(module, "__all__", defined)]
    return [
        value
        for value in values
        if (inspect.isclass(value) or inspect.isfunction(value)) and value.__name__[0] != "_"
    ]


def members(cls):
    """Public methods and properties, each as the first of Atlas's classes defines it."""
    for owner in cls.__mro__:
        if owner.__module__.startswith("atlas_core"):
            for name, member in list(vars(owner).items()):
                function = getattr(member, "fget", None) or getattr(member, "__func__", member)
                overrides = any(hasattr(base, name) for base in owner.__bases__)
                if name[0] != "_" and inspect.isfunction(function) and not overrides:
                    yield function


TOP = [
    value for name in MODULES for value in exported(importlib.import_module(f"atlas_core{name}"))
]
CLASSES = {value for value in (*TOP, *RETURNED) if inspect.isclass(value)}
FUNCTIONS = {*filter(inspect.isfunction, TOP), *(f for cls in CLASSES for f in members(cls))}


def parameters(function):
    for parameter in inspect.signature(function).parameters.values():
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            if not re.search(r"\*\*options: (Those|The other options) of `", function.__doc__):
                yield from typing.get_args(parameter.annotation)[0].__annotations__
        elif parameter.name not in ("self", "cls"):
            yield parameter.name


def test_every_public_class_and_function_has_a_docstring():
    assert {Atlas, Atlas.text, blocking.Agent.run} <= CLASSES | FUNCTIONS
    # A dataclass with none is given its signature as one.
    lacking = [
        value.__qualname__
        for value in CLASSES | FUNCTIONS
        if not value.__doc__ or value.__doc__.startswith(f"{value.__name__}(")
    ]
    assert sorted(lacking) == []


def test_a_docstring_names_every_argument():
    unnamed = [
        f"{value.__qualname__}: {name}"
        for value in (*FUNCTIONS, Atlas, AsyncAtlas)
        if value.__doc__
        for name in parameters(value)
        if not re.search(rf"`\**{name}`|^ +\**{name}:", value.__doc__, re.MULTILINE)
    ]
    assert sorted(unnamed) == []


@pytest.mark.parametrize("cls", [Atlas, AsyncAtlas, *RETURNED[:4]])
def test_a_call_says_what_it_returns_and_raises(cls):
    calls = [f for f in members(cls) if f.__name__ not in ("close", "aclose", "settings", "listen")]
    assert calls
    assert [f.__name__ for f in calls if not re.search("(?s)Returns:.*Raises:", f.__doc__)] == []
