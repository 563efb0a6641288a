"""The safe ways to show text that Atlas did not write: a model's, a tool's, a provider's, a user's.

Streamlit's own Markdown fetches images and interprets colours, icons and formulas, in labels too.
"""

import html
import re

import streamlit as st

from atlas_core.ui.markdown_blocks import CodeBlock, Formula, blocks_of

_PUNCTUATION = re.compile(r"[\\`*_~\[\]<>&$#|!:+=-]|(?<=\d)[.)](?=\s|$)")
# Streamlit replaces emoji codes, icons and arrows after it has read the escapes.
_SHORTHAND = re.compile(r":(?=[\w+/-]+:)|(?<!\S)(?:<(?=[-=])|-(?=[->])|[>~](?==))(?=\S{1,2}(?!\S))")
_ZERO_WIDTH_SPACE = "\u200b"
# It also makes links of addresses, whatever is escaped. An empty span inside one stops that and,
# unlike an invisible character, is not copied with it.
_ADDRESS = re.compile(r"(?<=\S)@(?=\S)|www(?=\.)|https?(?=\\://)", re.IGNORECASE)
_EMPTY_SPAN = ":gray[]"
# Past this, text is shown unformatted: parsing it would hold up the whole process.
_FORMATTED_CHARACTERS = 100_000


def markdown(text: str) -> None:
    """Draw Markdown that fetches nothing, and has no HTML, colours or icons."""
    blocks = blocks_of(text) if len(text) <= _FORMATTED_CHARACTERS else None
    if blocks is None:
        plain(text)
    for block in blocks or ():
        if isinstance(block, CodeBlock):
            st.code(block.code, block.language, wrap_lines=block.language in (None, "text"))
        elif isinstance(block, Formula):
            st.latex(block.latex)
        else:
            st.html(f'<div class="atlas-text">{block}</div>')


def plain(text: str, *, muted: bool = False) -> None:
    """Draw text exactly as it is, with its line breaks."""
    style = "atlas-plain atlas-muted" if muted else "atlas-plain"
    st.html(f'<div class="{style}">{html.escape(text)}</div>')


def literal(text: object, limit: int | None = None) -> str:
    """One line that reads as it is in a label, caption, toast, alert, help text or st.table."""
    line = _SHORTHAND.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", shorten(text, limit))
    return _ADDRESS.sub(rf"\g<0>{_EMPTY_SPAN}", _PUNCTUATION.sub(r"\\\g<0>", line))


def naming(action: str, subject: object) -> str:
    """A label for one of a list's like buttons. Only a screen reader gets the `subject`."""
    return f"{action} *{literal(subject)}*"  # The style sheet hides a button's emphasis.


def in_chart(text: object, limit: int | None = None) -> str:
    """One line that reads as it is in a plotly figure, which takes HTML tags and templates."""
    escaped = html.escape(shorten(text, limit), quote=False)
    return escaped.replace("$", "&#36;").replace("%{", "&#37;{")


def shorten(text: object, limit: int | None) -> str:
    """`text` on one line of at most `limit` characters. It escapes nothing."""
    line = " ".join(str(text).split())
    return line if limit is None or len(line) <= limit else f"{line[: limit - 1]}…"


def without_middle(name: str, limit: int) -> str:
    """For models' names, which differ at their start or at their end. It escapes nothing."""
    half = limit // 2
    return name if len(name) <= limit else f"{name[: half - 1]}…{name[-half:]}"
