"""The HTML of a model's state, name and trend lines."""

from collections.abc import Sequence
from html import escape
from itertools import groupby
from urllib.parse import quote

from atlas_core.ui import theme

_WIDTH, _HEIGHT, _MARGIN = 64, 18, 2
_KEPT_ENDING = 14


def state(name: str) -> str:
    look = theme.model_state(name)
    return f'<span class="atlas-state" style="--color:{look.color}">{escape(look.label)}</span>'


def name(model: str) -> str:
    """A name that does not fit loses its middle, since versions differ at the end."""
    start, end = escape(model[:-_KEPT_ENDING]), escape(model[-_KEPT_ENDING:])
    return f'<span class="atlas-name"><span>{start}</span><span>{end}</span></span>'


def sparkline(values: Sequence[float | None], *, top: float, color: str, alt: str) -> str:
    """A line from 0 to `top`, with gaps for None. It is an image, as `st.html` removes SVG."""
    across = (_WIDTH - 2 * _MARGIN) / max(len(values) - 1, 1)
    up = (_HEIGHT - 2 * _MARGIN) / (top or 1)
    points = [
        None
        if value is None
        else f"{_MARGIN + n * across:.1f} {_HEIGHT - _MARGIN - value * up:.1f}"
        for n, value in enumerate(values)
    ]
    # The closing "h0" draws a lone point as a dot.
    path = "".join(
        f"M{'L'.join(filter(None, run))}h0" for drawn, run in groupby(points, bool) if drawn
    )
    if not path:
        return ""
    image = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}">'
        f'<path d="{path}" fill="none" stroke="{color}" stroke-width="1.5" '
        'stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    source = f"data:image/svg+xml,{quote(image)}"
    return f'<img src="{source}" width="{_WIDTH}" height="{_HEIGHT}" alt="{escape(alt)}">'
