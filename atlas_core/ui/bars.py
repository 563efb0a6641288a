"""Horizontal bars and legends as HTML, in which a long name wraps where a chart would cut it."""

import html
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from atlas_core.ui.theme import Look


class Part(NamedTuple):
    size: float
    #: The size in words.
    text: str


class Bar(NamedTuple):
    """Its texts are plain."""

    label: str
    #: Stands at the end of the label's line.
    figure: str
    parts: Mapping[Look, Part]

    @property
    def size(self) -> float:
        return sum(part.size for part in self.parts.values())


def load_style() -> None:
    """Call it once on a page that draws bars or a legend."""
    st.html(Path(__file__).with_name("assets") / "bars.css")


def draw(bars: Sequence[Bar], *, alt: str) -> None:
    longest = max((bar.size for bar in bars), default=0) or 1
    items = "".join(_bar(bar, longest) for bar in bars)
    st.html(f'<ol class="atlas-bars" aria-label="{html.escape(alt)}">{items}</ol>')


def legend(entries: Iterable[tuple[Look, str]]) -> None:
    """Each series with its figure, which may be empty."""
    items = "".join(
        f'<li style="--look: {look.color}">{html.escape(look.label)} <b>{html.escape(figure)}</b>'
        "</li>"
        for look, figure in entries
    )
    st.html(f'<ul class="atlas-legend">{items}</ul>')


def _bar(bar: Bar, longest: float) -> str:
    parts = "".join(
        f'<i style="--look: {look.color}; width: {100 * part.size / longest:.2f}%" '
        f'title="{html.escape(f"{look.label}: {part.text}")}"></i>'
        for look, part in bar.parts.items()
        if part.size
    )
    return (
        f"<li><span>{html.escape(bar.label)}</span> <b>{html.escape(bar.figure)}</b>"
        f"<div>{parts}</div></li>"
    )
