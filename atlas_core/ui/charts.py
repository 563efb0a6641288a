"""What all plotly figures share. Streamlit adds the light or dark background and text colour."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

# Plotly takes these from sys.modules, even while another session's thread is still importing them.
import pandas  # noqa: F401
import PIL.Image  # noqa: F401
import plotly.graph_objects as go
import streamlit as st

from atlas_core.ui import theme


def figure(traces: Sequence[dict[str, Any]] = (), *, height: int = 280, **layout: Any) -> go.Figure:
    """A figure with Atlas's margins and legend; `layout` overrules them."""
    defaults: dict[str, Any] = {
        "height": height,
        "margin": {"l": 0, "r": 8, "t": 8, "b": 0},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
        "bargap": 0.15,
        "xaxis": {"automargin": True},
        "yaxis": {"automargin": True, "rangemode": "tozero"},
    }
    # Merged here, because plotly's update_layout takes twice as long as all the rest.
    for name in defaults.keys() & layout.keys():
        if isinstance(layout[name], dict):
            layout[name] = defaults[name] | layout[name]
    return go.Figure(list(traces), defaults | layout)


def show(chart: go.Figure, *, key: str, alt: str | None = None, **options: Any) -> Any:
    """Draw a figure with no toolbar. `options`, such as on_select, go to st.plotly_chart."""
    return st.plotly_chart(chart, key=key, alt=alt, config={"displayModeBar": False}, **options)


def series_colors(names: Iterable[str]) -> dict[str, str]:
    """A colour for each model, user or other series, in the order given."""
    return dict(zip(dict.fromkeys(names), cycle(theme.SERIES)))
