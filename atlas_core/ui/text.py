"""The safe ways to show text that Atlas did not write: a model's, a tool's, a provider's, a user's.

Streamlit's own Markdown fetches images and interprets colours, icons and formulas, in labels too.
"""

import html
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import streamlit as st
from markdown_it import MarkdownIt
from markdown_it.token import Token

_PUNCTUATION = re.compile(r"[\\`*_~\[\]<>&$#|!:+=-]|(?<=\d)[.)](?=\s|$)")
# Streamlit replaces emoji codes, icons and arrows after it has read the escapes.
_SHORTHAND = re.compile(r":(?=[\w+/-]+:)|(?<!\S)(?:<(?=[-=])|-(?=[->])|[>~](?==))(?=\S{1,2}(?!\S))")
_ZERO_WIDTH_SPACE = "\u200b"
# It also makes links of addresses, whatever is escaped. An empty span inside one stops that and,
# unlike an invisible character, is not copied with it.
_ADDRESS = re.compile(r"(?<=\S)@(?=\S)|www(?=\.)|https?(?=\\://)", re.IGNORECASE)
_EMPTY_SPAN = ":gray[]"
_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_LANGUAGE = re.compile(r"[\w+#-]{1,20}")
# Past these, text is shown unformatted: parsing it would hold up the whole process.
_FORMATTED_CHARACTERS = 100_000
_NESTING = 20
_MOST_CODE_ELEMENTS = 50


def markdown(text: str) -> None:
    """Draw Markdown that fetches nothing and has no HTML, colours, icons or formulas."""
    blocks = _blocks(text) if len(text) <= _FORMATTED_CHARACTERS else None
    if blocks is None:
        plain(text)
    for block in blocks or ():
        if isinstance(block, Token):
            named = _LANGUAGE.match(block.info.strip())
            language = named[0].lower() if named else None
            st.code(block.content, language=language, wrap_lines=language in (None, "text"))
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


def in_chart(text: object, limit: int | None = None) -> str:
    """One line that reads as it is in a plotly figure, which takes HTML tags and templates."""
    escaped = html.escape(shorten(text, limit), quote=False)
    return escaped.replace("$", "&#36;").replace("%{", "&#37;{")


def shorten(text: object, limit: int | None) -> str:
    """`text` on one line of at most `limit` characters. It escapes nothing."""
    line = " ".join(str(text).split())
    return line if limit is None or len(line) <= limit else f"{line[: limit - 1]}…"


@lru_cache(maxsize=256)
def _blocks(text: str) -> tuple[Token | str, ...] | None:
    """Outermost code blocks, for st.code to colour, and the HTML between them.

    None where the text nests so deeply that the parser has left some of it out.
    """
    tokens = _PARSER.parse(text)
    if any(token.level >= _NESTING - 1 for token in tokens):
        return None
    fences = [at for at, token in enumerate(tokens) if token.type == "fence" and not token.level]
    blocks: list[Token | str] = []
    start = 0
    for end in (*fences[:_MOST_CODE_ELEMENTS], len(tokens)):
        if end > start:
            blocks.append(_PARSER.renderer.render(tokens[start:end], _PARSER.options, {}))
        blocks += tokens[end : end + 1]
        start = end + 1
    return tuple(blocks)


def _anchor(address: object) -> str:
    escaped = html.escape(str(address))
    return f'<a href="{escaped}" title="{escaped}" target="_blank" rel="noopener noreferrer">'


def _link(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return _anchor(tokens[index].attrs["href"])


def _image(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    image = tokens[index]
    label = f"image: {image.content}" if image.content else "image"
    return f"{_anchor(image.attrs['src'])}[{html.escape(label)}]</a>"


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return _LINK.match(url) is not None


_PARSER = _Parser("js-default", {"breaks": True, "maxNesting": _NESTING}).disable("reference")
_PARSER.add_render_rule("link_open", _link)
_PARSER.add_render_rule("image", _image)
