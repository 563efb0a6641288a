"""HTML for the Chains page's pictures, which follow the theme and the width as text does."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

import streamlit as st

from atlas_core.ui import theme

_STYLE = Path(__file__).parents[1] / "assets" / "chains.css"


class Html(str):
    """Text that is markup already. `tag` escapes any other."""


def load_style() -> None:
    st.html(_STYLE)


def tag(name: str, css_class: str, *children: str, **attributes: str) -> Html:
    """An element. An underscore in an attribute's name stands for a dash."""
    given = {"class": css_class, **attributes}
    written = "".join(f' {k.replace("_", "-")}="{escape(v)}"' for k, v in given.items() if v)
    inner = "".join(child if isinstance(child, Html) else escape(child) for child in children)
    return Html(f"<{name}{written}>{inner}</{name}>")


def across(start: float, end: float | None = None) -> str:
    """The style that places an element from `start` to `end`, both shares of its parent's width."""
    return f"left:{start:.2%};" + ("" if end is None else f"width:{end - start:.2%};")


def axis(ticks: Iterable[tuple[float, str]]) -> Html:
    """Labels at shares of the width."""
    labels = (tag("span", "", label, style=across(share)) for share, label in ticks)
    return tag("div", "tune-axis", *labels, aria_hidden="true")


def swatch(look: theme.Look, shape: str = "tune-dot") -> Html:
    """A label behind a mark in its colour."""
    return tag("span", "tune-key", tag("i", shape, style=f"--color:{look.color}"), look.label)


def changed(saved: str, draft: str) -> Html:
    """The draft's value, after the saved one where that differs."""
    if saved == draft:
        return tag("b", "", draft)
    return tag("span", "", tag("del", "", saved), " ", tag("ins", "", draft))
