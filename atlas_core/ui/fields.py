"""Widgets made from a settings table's fields, so that a new setting needs no new widget."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, get_args, get_origin, get_type_hints

import streamlit as st
from pydantic.fields import FieldInfo

from atlas_core.settings.base import PositiveSeconds, Seconds, Table
from atlas_core.settings.changes import is_rate
from atlas_core.ui.save import Draft, KeyPath, read_only


def table(
    draft: Draft,
    path: KeyPath,
    schema: type[Table],
    *,
    names: Sequence[str] | None = None,
    inherited: Table | None = None,
    labels: Mapping[str, str] | None = None,
    columns: int = 3,
) -> dict[str, Any]:
    """Draw a widget for each of `names`, by default every plain field, and return their values.

    A key that the table at `path` leaves out shows `inherited`'s value, or else its default.
    """
    chosen = names or [name for name, info in schema.model_fields.items() if _is_plain(info)]
    values = {}
    for start in range(0, len(chosen), columns):
        cells = st.columns(columns, vertical_alignment="bottom")
        for cell, name in zip(cells, chosen[start : start + columns], strict=False):
            with cell:
                label = (labels or {}).get(name)
                values[name] = field(draft, path, schema, name, inherited=inherited, label=label)
    return values


def field(
    draft: Draft,
    path: KeyPath,
    schema: type[Table],
    name: str,
    *,
    inherited: Table | None = None,
    label: str | None = None,
) -> Any:
    """Draw the widget that edits one field in `draft`, and return the value that applies."""
    info, path = schema.model_fields[name], (*path, name)
    default = None if info.is_required() else info.get_default(call_default_factory=True)
    fallback = getattr(inherited, name) if inherited else default
    label = label or label_of(schema, name)
    draft.name_field(path, label)
    (_percent if is_rate(path) else _widget)(draft, path, info, label, fallback)
    value = draft.value(path)
    return fallback if value is None else value


def label_of(schema: type[Table], name: str) -> str:
    words = name.replace("_", " ").capitalize()
    timed = get_type_hints(schema, include_extras=True)[name] in (Seconds, PositiveSeconds)
    return f"{words} (s)" if timed else words


def _widget(draft: Draft, path: KeyPath, info: FieldInfo, label: str, fallback: Any) -> None:
    types = list(_types(info.annotation))
    common: dict[str, Any] = {"help": info.description, "disabled": read_only()}
    if bool in types:
        st.toggle(label, **draft.bind(path, default=bool(fallback)), **common)
        return
    common["placeholder"] = "Not set" if fallback is None else str(fallback)
    if choices := [item for item in types if isinstance(item, str)]:
        # With no index, the box can be cleared, which an optional key needs.
        index = None if fallback is None else 0
        st.selectbox(label, choices, index, **draft.bind(path, default=fallback), **common)
    elif int in types:
        bound = draft.bind(path, default=fallback)
        st.number_input(label, value=None, step=1, format="%d", **bound, **common)
    elif float in types:
        bound = draft.bind(path, default=fallback, show=lambda v: v if v is None else float(v))
        step = 0.05 if 0 < (draft.given(path) or fallback or 0) < 1 else 1.0
        st.number_input(label, value=None, step=step, format="%g", **bound, **common)
    else:
        bound = draft.bind(path, default=fallback, show=text_or_empty, read=stripped)
        st.text_input(label, **bound, **common)


def _percent(draft: Draft, path: KeyPath, info: FieldInfo, label: str, fallback: Any) -> None:
    def show(share: float) -> float:
        return round(share * 100.0, 10)

    def read(percent: float | None) -> float | None:
        return None if percent is None else round(percent / 100, 12)

    st.number_input(
        label if "%" in label else f"{label} (%)",
        value=None,
        step=1.0,
        format="%g",
        placeholder=f"{show(fallback):g}",
        help=info.description,
        disabled=read_only(),
        **draft.bind(path, default=fallback, show=show, read=read),
    )
    most = next(bound.le for bound in info.metadata if hasattr(bound, "le"))
    may_be_zero = any(hasattr(bound, "ge") for bound in info.metadata)
    share = draft.value(path)
    if share is not None and not (0 < share <= most or (share == 0 and may_be_zero)):
        least = "at least" if may_be_zero else "more than"
        draft.refuse(f"{label} must be {least} 0% and at most {show(most):,g}%.")


def text_or_empty(value: str | None) -> str:
    """For `Draft.bind`: how a text box shows a key that may not be given."""
    return value or ""


def stripped(text: str) -> str | None:
    """For `Draft.bind`: an empty text box removes its key."""
    return text.strip() or None


def _types(annotation: Any) -> Iterator[Any]:
    """The types and literal values that an annotation is made of."""
    yield get_origin(annotation) or annotation
    for inner in get_args(annotation):
        yield from [inner] if get_origin(annotation) is Literal else _types(inner)


def _is_plain(info: FieldInfo) -> bool:
    return not any(
        isinstance(item, type) and issubclass(item, list | dict | Table)
        for item in _types(info.annotation)
    )
