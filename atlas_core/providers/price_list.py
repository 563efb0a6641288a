"""Looks models up in the data that genai-prices ships, and remembers what it found.

Importing that package takes longer than all the rest of a first call. So each answer is kept in
the user's cache folder, for as long as the same data is installed.
"""

import os
import tempfile
import threading
from contextlib import suppress
from datetime import time
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import orjson
import platformdirs

if TYPE_CHECKING:
    from genai_prices.types import ConditionalPrice

_REMEMBERED_MODELS = 500
_lock = threading.Lock()


class Period(TypedDict):
    """Prices, and when they apply. The last period that applies wins."""

    #: An ISO date.
    since: str | None
    #: From and until, in seconds after midnight UTC.
    hours: list[int] | None
    #: By genai-prices' unit: for each tier, the input tokens that it lies above, and its price.
    prices: dict[str, list[tuple[int, str]]]


class Listing(TypedDict):
    context_window: int | None
    periods: list[Period]


def find_listing(price_list: str | None, base_url: str, model: str) -> Listing | None:
    """`price_list` is a provider's id in genai-prices; without one, the address decides."""
    path = platformdirs.user_cache_path("atlas") / "prices.json"
    edition, key = _edition(), ascii(f"{price_list or base_url} {model}")
    with _lock:
        known: dict[str, Listing | None] = {}
        with suppress(OSError, ValueError, KeyError, TypeError):
            known = orjson.loads(path.read_bytes())[edition]
        if key not in known:
            known = dict(list(known.items())[1 - _REMEMBERED_MODELS :])
            known[key] = _look_up(price_list, base_url, model)
            with suppress(OSError):  # A read-only home only makes the next start slower.
                _replace(path, orjson.dumps({edition: known}))
        return known[key]


def _edition() -> str:
    """Changes with the installed data, and with this module, which shapes what is kept."""
    spec = find_spec("genai_prices")
    assert spec and spec.origin
    files = (Path(spec.origin).with_name("data.py").stat(), Path(__file__).stat())
    return " ".join(f"{file.st_size}:{file.st_mtime_ns}" for file in files)


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def _look_up(price_list: str | None, base_url: str, model: str) -> Listing | None:
    from genai_prices.data import providers
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ConditionalPrice

    # Not the package's current snapshot, which its updater may have filled from the network.
    snapshot = DataSnapshot(providers=providers, from_auto_update=False)
    try:
        _, found = snapshot.find_provider_model(
            model.removeprefix("models/"), None, price_list, None if price_list else base_url
        )
    except LookupError:
        return None
    prices = found.prices
    periods = prices if isinstance(prices, list) else [ConditionalPrice(prices=prices)]
    return {"context_window": found.context_window, "periods": [_period(each) for each in periods]}


def _period(conditional: "ConditionalPrice") -> Period:
    when: Any = conditional.constraint
    daily = hasattr(when, "start_time")
    return {
        "since": when.start_date.isoformat() if hasattr(when, "start_date") else None,
        "hours": [_utc_seconds(when.start_time), _utc_seconds(when.end_time)] if daily else None,
        "prices": {
            unit: [
                (0, str(getattr(price, "base", price))),
                *((tier.start, str(tier.price)) for tier in getattr(price, "tiers", ())),
            ]
            for unit, price in vars(conditional.prices).items()
            if price is not None
        },
    }


def _utc_seconds(moment: time) -> int:
    offset = moment.utcoffset()
    seconds = moment.hour * 3600 + moment.minute * 60 + moment.second
    return (seconds - (int(offset.total_seconds()) if offset else 0)) % 86400
