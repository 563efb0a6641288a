"""A table whose rows are links to other views of the page.

Streamlit's own table selects a cell as soon as it has the focus, so that Tab would open its first
row. It also cuts long names, which wrap here.
"""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from atlas_core.ui.theme import Look


class Cell(NamedTuple):
    """Its texts are plain."""

    text: str = ""
    #: A second, fainter line.
    note: str = ""
    tags: Sequence[Look] = ()


def listen() -> None:
    """Make the page's tables follow their links without loading the page anew."""
    script = Path(__file__).with_suffix(".js").read_text()
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def draw(title: str, columns: Mapping[str, str], rows: Mapping[str, Sequence[Cell]]) -> None:
    """`columns` gives each heading's class in the style sheet. A row's key is its link."""
    headings = "".join(f'<th class="{style}">{name}</th>' for name, style in columns.items())
    body = []
    for number, (link, (first, *rest)) in enumerate(rows.items()):
        anchor = f'<a href="{escape(link)}" tabindex="{-min(number, 1)}">{escape(first.text)}</a>'
        cells = [anchor + _content(first._replace(text="")), *map(_content, rest)]
        styled = zip(columns.values(), cells, strict=True)
        body.append("".join(f'<td class="{style}">{cell}</td>' for style, cell in styled))
    st.html(
        f'<div class="atlas-links"><table aria-label="{title}"><thead><tr>{headings}</tr></thead>'
        f"<tbody><tr>{'</tr><tr>'.join(body)}</tr></tbody></table></div>"
    )


def _content(cell: Cell) -> str:
    tags = (f'<span style="--look: {tag.color}">{escape(tag.label)}</span> ' for tag in cell.tags)
    note = cell.note and f"<small>{escape(cell.note)}</small>"
    return f"{''.join(tags)}{escape(cell.text)}{note}"
