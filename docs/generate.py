"""Write the parts of the manual that come from the code: `uv run python docs/generate.py`.

They are reference.md, from the docstrings, and the end of settings.md, from the settings' fields.
"""

import ast
import importlib
import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import cache
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any, get_args, get_origin

import tomli_w
from pydantic import BaseModel

from atlas_core import AsyncAtlas, Atlas, Part, Reply, Settings, errors, events
from atlas_core.library import blocking, streams

DOCS = Path(__file__).parent

INTRODUCTION = """\
# API reference

This page lists the public names of the Python library. For examples, start with
[the library](library.md), [agents](agents.md) or [testing](testing.md). `AsyncAtlas` and the
objects that it returns have the same methods, with `await`, `async with` and `async for`.

<!-- Made from the docstrings. Do not edit: run `uv run python docs/generate.py`. -->
"""
#: Users get these from methods, and do not import them.
RETURNED = [blocking.Agent, blocking.Provider, streams.TextStream, streams.RunStream]
#: Of these classes only some methods are listed. The rest serve Atlas itself, or repeat `Atlas`.
LISTED_METHODS = {
    "AsyncAtlas": ["aclose"],
    "Message": [],
    "Say": [],
    "Settings": ["from_toml", "from_text", "from_dict", "to_dict", "to_toml", "edited"],
}
#: Attributes that serve Atlas itself.
UNLISTED = {"abandoned", "begun", "halves", "native", "pieces", "secrets", "whole_text", "written"}
#: A sentence to put above a table of the settings.
SETTINGS_NOTES = {
    "providers.NAME": "[Providers](providers.md) lists the presets.",
    "providers.NAME.models.NAME": "These values add to the built-in price list, or override it.",
    "providers.NAME.models.NAME.profile": "Each key overrides the [profile](providers.md#profiles) "
    "of the model's family.",
    "chains.NAME": "Use any name that your clients already send as their model, such as "
    '`[chains."llama3.1:8b"]`.\nIf a chain and a `provider/model` have the same name, the chain '
    "is used.",
    "pools.NAME": "You can use a [pool](pools.md) wherever you can use a model.",
    "retry": "See [retries](failures.md#retries-and-fallback). `[chains.NAME.retry]` overrides "
    "single keys for one chain.",
    "hedging": "See [hung and slow models](failures.md#hung-and-slow-models). "
    "`[chains.NAME.hedging]` overrides single keys for one chain.",
    "timeouts": "`[chains.NAME.timeouts]` overrides single keys for one chain.",
    "breaker": "See [circuit breakers](failures.md#circuit-breakers). `[providers.NAME.breaker]` "
    "overrides single keys for one provider.",
    "agents.NAME": "See [agents](agents.md). If you define none, there is a plain one named "
    "`assistant`.",
    "mcp.NAME": "See [MCP servers](tools.md#mcp-servers).",
    "budgets.NAME": "See [budgets](budgets.md).",
    "gateway": "See [the gateway](gateway.md#users).",
    "alerts": "See [alerts](alerts.md).",
}
#: The heading under which each (name, explanation) first appears.
Explained = dict[tuple[str, str], str]


def pages() -> dict[Path, str]:
    """Each page that is made here, with the text that it should have."""
    settings = DOCS / "settings.md"
    by_hand = settings.read_text(encoding="utf-8").partition("\n### ")[0]
    return {
        DOCS / "reference.md": _joined([INTRODUCTION, *_api()]),
        settings: _joined([by_hand, *_settings(Settings, (), set())]),
    }


def _joined(blocks: list[str]) -> str:
    return "\n\n".join(block.strip() for block in blocks if block) + "\n"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (header, *rows)]
    first, *rest = (f"| {line} |" for line in lines)
    return "\n".join([first, "|---" * len(header) + "|", *rest]) if rows else ""


def _settings(table: type[BaseModel], path: tuple[str, ...], seen: set[type]) -> Iterator[str]:
    """A table that occurs in several places is given once, at the outermost."""
    rows, inner = [], {}
    for name, field in table.model_fields.items():
        if nested := next(_models_in(field.annotation), None):
            named = ("NAME",) if get_origin(field.annotation) is dict else ()
            inner[nested] = (*path, name, *named)
        elif field.is_required():
            rows.append([f"`{name}`", "required", field.description])
        else:
            default = field.get_default(call_default_factory=True)
            rows.append([f"`{name}`", "" if default is None else _toml(default), field.description])
    if rows:
        yield f"### `[{'.'.join(path)}]`"
        yield SETTINGS_NOTES.get(".".join(path), "")
        yield _table(["Key", "Default", "Meaning"], rows)
    unseen = {nested: where for nested, where in inner.items() if nested not in seen}
    seen.update(unseen)
    for nested, where in unseen.items():
        yield from _settings(nested, where, seen)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)


def _toml(value: object) -> str:
    return "`" + re.sub(r",?\n *", "", tomli_w.dumps({"v": value}).removeprefix("v = ")) + "`"


def _api() -> Iterator[str]:
    top = _public("atlas_core")
    messages = [value for value in top if value.__module__.startswith("atlas_core.messages")]
    steps = [value for value in _public("atlas_core.agents.records") if value not in top]
    clients = [Atlas, AsyncAtlas, *RETURNED]
    others = [Reply, *(value for value in top if value not in (Reply, *messages, *clients))]
    parts = ", ".join(_code(part.__name__) for part in get_args(Part))
    sections = {
        "Clients": ("`Atlas` and `AsyncAtlas` from `atlas_core`. They return the rest", clients),
        "Results, tools and settings": ("these from `atlas_core`", others),
        "Messages": (f"these from `atlas_core`. `Part` is any of {parts}", messages),
        "Steps of a run": ("these from `atlas_core.agents.records`", steps),
        "Testing": ("these from `atlas_core.testing`", _public("atlas_core.testing")),
    }
    titles = [*sections, "Errors", "Events"]
    yield " · ".join(f"[{title}]({_anchor(title)})" for title in titles)
    explained: Explained = {}
    for title, (imported, values) in sections.items():
        yield f"## {title}\n\nImport {imported}."
        for value in values:
            yield from _entry(value, explained)
    yield from _family("Errors", errors, errors.AtlasError, "kind")
    yield from _family("Events", events, events.Event, "type")
    yield from _entry(events.Scope, explained)


def _public(name: str) -> list[Any]:
    module = importlib.import_module(name)
    defined = [key for key, value in vars(module).items() if inspect.getmodule(value) is module]
    values = [getattr(module, key) for key in getattr(module, "__all__", defined) if key[0] != "_"]
    return [value for value in values if inspect.isclass(value) or inspect.isfunction(value)]


def _entry(value: Any, explained: Explained) -> Iterator[str]:
    name = value.__name__
    yield f"### `{name}`"
    if inspect.isfunction(value):
        yield from (_signature(value, name), _prose(value, name, explained))
        return
    owners = _own_classes(value)
    if value is AsyncAtlas:
        yield _sections(value)[""]
    elif is_dataclass(value) or value in RETURNED:
        own = [value] if issubclass(value, events.Event) else owners
        yield from (_sections(value)[""], _bullets(_attributes(own), name, explained))
    elif issubclass(value, BaseModel):
        yield from (_sections(value)[""], "[Settings](settings.md#reference) lists its fields.")
    else:
        yield _signature(value.__init__, name) if "__init__" in vars(value) else ""
        yield _prose(value, name, explained)
        if attributes := _attributes(owners):
            yield from ("**Attributes:**", _bullets(attributes, name, explained))
    methods = _members(owners, inspect.isfunction)
    for method in LISTED_METHODS.get(name, methods):
        heading = f"{name}.{method}"
        yield from (f"#### `{heading}`", _signature(methods[method], method))
        yield _prose(methods[method], heading, explained)


def _family(title: str, module: Any, base: type, label: str) -> Iterator[str]:
    """Many small classes with one base: a row for each, and then their own attributes."""
    classes = [c for c in _public(module.__name__) if inspect.isclass(c) and issubclass(c, base)]
    yield f"## {title}\n\nImport these from `{module.__name__}`."
    rows = []
    for cls in classes:
        parent = next((c for c in cls.__mro__[1:] if c in classes), base)
        name = _code(cls.__name__) + f" ({_code(parent.__name__)})" * (parent is not base)
        rows.append([name, _code(getattr(cls, label)), " ".join(_sections(cls)[""].split())])
    yield _table([f"Class (base, if not `{base.__name__}`)", f"`{label}`", "Meaning"], rows)
    inherited = _attributes([base]).keys()
    for cls in classes:
        own = {n: a for n, a in _attributes([cls]).items() if cls is base or n not in inherited}
        if own:
            yield f"### `{cls.__name__}`\n\n{_bullets(own, cls.__name__, {})}"


def _code(text: str | None) -> str:
    return f"`{text}`" if text else ""


def _own_classes(cls: type) -> list[type]:
    return [owner for owner in reversed(cls.__mro__) if owner.__module__.startswith("atlas_core")]


def _members(owners: list[type], wanted: Callable[[Any], bool]) -> dict[str, Any]:
    found = {
        name: getattr(member, "__func__", member)
        for owner in owners
        for name, member in list(vars(owner).items())
    }
    return {name: m for name, m in found.items() if name[0] != "_" and wanted(m) and m.__doc__}


@cache
def _source(value: Any) -> tuple[Any, list[str]]:
    text = textwrap.dedent(inspect.getsource(value))
    return ast.parse(text).body[0], text.splitlines()


def _signature(function: Any, name: str) -> str:
    """As the source spells it, since aliases such as `Prompt` say more than what they stand for."""
    node, _ = _source(inspect.unwrap(function))
    arguments = re.sub(r"^(self|cls)(, /)?(, |$)", "", ast.unparse(node.args)).replace("=", " = ")
    returns = f" -> {_type(node.returns)}" if node.name != "__init__" else ""
    start = "async " * inspect.iscoroutinefunction(inspect.unwrap(function, stop=callable))
    line = f"{start}{name}({arguments}){returns}".replace("'", '"')
    # Lines break only after a comma.
    glued = re.sub(r"(?<!,) ", "\0", line)
    wrapped = textwrap.fill(glued, 100, subsequent_indent="    ", break_long_words=False)
    return "```py\n" + wrapped.replace("\0", " ") + "\n```"


def _sections(value: Any) -> dict[str, str]:
    """A docstring's parts by their headings, such as "Args". The opening text has the key ""."""
    first, *rest = re.split(r"(?m)^(\w+):\n", inspect.cleandoc(value.__doc__ or "") + "\n")
    return {"": first, **dict(zip(rest[::2], map(textwrap.dedent, rest[1::2]), strict=True))}


def _items(section: str) -> dict[str, str]:
    found = re.findall(r"(?m)^(\S[^:\n]*): (.*(?:\n +.*)*)", section)
    return {name: " ".join(text.split()) for name, text in found}


def _type(annotation: ast.expr) -> str:
    text = ast.unparse(annotation)
    return text.replace("'", '"' if "Literal" in text else "")


def _anchor(heading: str) -> str:
    return "#" + re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


def _bullets(items: dict[str, tuple[str, str]], heading: str, explained: Explained) -> str:
    """A line for each name, from its (type, explanation), in order.

    Neighbours share a line if they have no explanation, or if an earlier heading has theirs.
    """

    def explained_under(name: str) -> str | None:
        said = items[name][1]
        return explained.setdefault((name, said), heading) if said else None

    lines = []
    for first, group in groupby(items, explained_under):
        names = list(group)
        labels = [_code(": ".join(filter(None, (name, items[name][0])))) for name in names]
        if first is None:
            lines.append(", ".join(labels))
        elif first != heading and len(names) > 1:
            lines.append(f"{', '.join(map(_code, names))}: See [`{first}`]({_anchor(first)}).")
        else:
            lines += [f"{label}: {items[n][1]}" for label, n in zip(labels, names, strict=True)]
    return "\n".join(f"- {line}" for line in lines)


def _prose(value: Any, heading: str, explained: Explained) -> str:
    blocks = []
    for part, text in _sections(value).items():
        items = {name: ("", said) for name, said in _items(text).items()}
        if part == "Args":
            blocks.append(_bullets(items, heading, explained))
        elif part == "Raises" and len(items) > 1:
            blocks += ["**Raises:**", _bullets(items, heading, {})]
        elif part == "Raises":
            blocks.append("**Raises** " + _bullets(items, heading, {}).removeprefix("- "))
        elif part != "Attributes":
            blocks.append(f"**{part}:** {' '.join(text.split())}" if part else text)
    return _joined(blocks)


def _attributes(owners: list[type]) -> dict[str, tuple[str, str]]:
    """Fields and properties, explained by their class's docstring, `#:` comments or their own."""
    types, meanings = {}, {}
    for owner in owners:
        node, lines = _source(owner)
        sections = _sections(owner)
        for field in node.body:
            if isinstance(field, ast.AnnAssign) and "ClassVar" not in ast.unparse(field.annotation):
                types[field.target.id] = _type(field.annotation)
                meanings[field.target.id] = _comment_above(lines[: field.lineno - 1])
        meanings |= {n: said for n, said in _items(sections.get("Args", "")).items() if n in types}
        meanings |= _items(sections.get("Attributes", ""))
    for name, member in _members(owners, lambda member: isinstance(member, property)).items():
        types[name] = _type(_source(member.fget)[0].returns)
        meanings[name] = " ".join(member.__doc__.split())
    return {
        name: (types.get(name, ""), said)
        for name, said in meanings.items()
        if name[0] != "_" and name not in UNLISTED
    }


def _comment_above(lines: list[str]) -> str:
    comment = takewhile(lambda line: line.startswith("#: "), map(str.strip, reversed(lines)))
    return " ".join(line.removeprefix("#: ") for line in reversed(list(comment)))


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content, encoding="utf-8")
