"""JSON that must come through unchanged, such as a tool's arguments."""

import json
import math
from typing import Any

from atlas_core.common.limits import NESTING, too_deep


def _finite(literal: str) -> float:
    if not math.isfinite(number := float(literal)):
        raise ValueError("not a finite number")
    return number


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode


def loads_exactly(text: str, levels: int = NESTING) -> Any:
    """Slower than orjson, but never rounds a long integer. Raises ValueError."""
    try:
        value = _decode(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if len(text) > 2 * levels and too_deep(value, levels):  # A level takes two brackets.
        raise ValueError("nested too deeply")
    return value
