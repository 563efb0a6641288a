"""What a model costs, and how much it can take."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal

from atlas_core.common.model_name import ModelName
from atlas_core.messages import (
    EmbeddingRequest,
    ImageRequest,
    MediaRequest,
    SpeechRequest,
    TranscriptionRequest,
    Usage,
)
from atlas_core.providers.endpoint import Endpoint
from atlas_core.providers.presets import CUSTOM, PRESETS
from atlas_core.providers.price_list import Listing, Period, find_listing
from atlas_core.providers.tokens import AUDIO_TOKENS_PER_SECOND
from atlas_core.settings.providers import ModelSettings

#: Each price, with the number of input tokens above which it applies to the whole call.
Tiers = tuple[tuple[int, Decimal], ...]

_MILLION = Decimal(1_000_000)
_FREE: Tiers = ((0, Decimal(0)),)
_INPUT, _OUTPUT = "input_mtok", "output_mtok"
_CACHED, _WRITTEN = "cache_read_mtok", "cache_write_mtok"
_REASONING, _REQUESTS = "output_reasoning_mtok", "requests_kcount"


@dataclass(frozen=True, slots=True)
class Tariff:
    """Prices by genai-prices' units, and when they apply."""

    prices: Mapping[str, Tiers]
    since: float = 0
    #: From and until, in seconds after midnight UTC.
    hours: tuple[int, ...] = ()

    def applies(self, now: float) -> bool:
        if self.hours:
            start, end = self.hours
            return (now - start) % 86400 < (end - start) % 86400
        return now >= self.since

    def price(self, unit: str, input_tokens: int, otherwise: Decimal = Decimal(0)) -> Decimal:
        for above, price in reversed(self.prices.get(unit, ())):
            if input_tokens > above or not above:
                return price
        return otherwise

    def cost(self, usage: Usage) -> Decimal:
        size = usage.input_tokens
        reading, writing = self.price(_INPUT, size), self.price(_OUTPUT, size)
        total = size * reading + usage.output_tokens * writing
        for tokens, unit, counted_at in (
            (usage.cached_tokens, _CACHED, reading),
            (usage.cache_write_tokens, _WRITTEN, reading),
            (usage.reasoning_tokens, _REASONING, writing),
        ):
            if tokens:
                total += tokens * (self.price(unit, size, counted_at) - counted_at)
        if _REQUESTS in self.prices:
            total += 1000 * self.price(_REQUESTS, size)
        return total / _MILLION


@dataclass(frozen=True, slots=True)
class ModelFacts:
    context_window: int | None = None
    max_output_tokens: int | None = None
    #: The last one that applies is in force, else the first.
    tariffs: tuple[Tariff, ...] = ()
    #: USD that the provider has lately billed for a request on top of these prices.
    surcharge: Decimal = Decimal(0)

    @property
    def priced(self) -> bool:
        return self._tariff() is not None

    @property
    def input_price(self) -> Decimal | None:
        """USD per million tokens of a short prompt, now."""
        return tariff.price(_INPUT, 0) if (tariff := self._tariff()) else None

    @property
    def output_price(self) -> Decimal | None:
        return tariff.price(_OUTPUT, 0) if (tariff := self._tariff()) else None

    def cost(self, usage: Usage) -> Decimal | None:
        """USD: what the provider stated, else by the prices. None where neither is known."""
        if usage.stated_cost is not None:
            return usage.stated_cost
        if (tariff := self._tariff()) is None:
            return None
        return tariff.cost(usage) + (self.surcharge if usage.estimated else 0)

    def worst_cost(self, input_tokens: int, output_tokens: int) -> Decimal | None:
        """The most that a call of this size can cost: writing to a cache may cost extra."""
        if (tariff := self._tariff()) is None:
            return None
        most = tariff.cost(Usage(input_tokens, output_tokens))
        if _WRITTEN in tariff.prices or _REASONING in tariff.prices:
            at_worst = Usage(input_tokens, output_tokens, 0, input_tokens, output_tokens)
            most = max(most, tariff.cost(at_worst))
        return most + self.surcharge

    def for_media(self, request: MediaRequest) -> "ModelFacts":
        """These facts, with what this request is billed by expressed in prices per token."""
        tariffs = (replace(each, prices=_media_prices(each, request)) for each in self.tariffs)
        return replace(self, tariffs=tuple(tariffs))

    def _tariff(self) -> Tariff | None:
        if not self.tariffs:
            return None
        tariff = self.tariffs[0]
        if len(self.tariffs) > 1:
            now = time.time()
            tariff = next((each for each in reversed(self.tariffs) if each.applies(now)), tariff)
        return tariff if _INPUT in tariff.prices and _OUTPUT in tariff.prices else None


def model_facts(endpoint: Endpoint, model: str, own: ModelSettings | None) -> ModelFacts:
    """The price list's facts, overruled by the user's. May block for a second, once a model."""
    own = own or ModelSettings()
    preset = endpoint.preset
    window = own.context_window
    tariffs = [Tariff({_INPUT: _FREE, _OUTPUT: _FREE} if preset.free else {})]
    complete = None not in (own.input_price, own.output_price, window)
    if not (preset.free or complete) and (listing := _listing(endpoint, model, own.base_model)):
        window = window or listing["context_window"]
        tariffs = [_tariff(period) for period in listing["periods"]] or tariffs
    overruled = (replace(each, prices=_overruled(each.prices, own)) for each in tariffs)
    return ModelFacts(window, own.max_output_tokens, tuple(overruled))


def _listing(endpoint: Endpoint, model: str, base_model: str | None) -> Listing | None:
    if base_model:
        maker, model = ModelName.parse(base_model)
        price_list = PRESETS.get(maker, CUSTOM).price_list
        if price_list and (listing := find_listing(price_list, "", model)):
            return listing
    # The list knows providers by their public addresses, all of them https.
    if endpoint.preset.price_list or endpoint.base_url.startswith("https:"):
        return find_listing(endpoint.preset.price_list, endpoint.base_url, model)
    return None


def _tariff(period: Period) -> Tariff:
    prices = {
        unit: tuple((above, Decimal(price)) for above, price in tiers)
        for unit, tiers in period["prices"].items()
    }
    since = period["since"]
    return Tariff(
        # The list gives a free model no prices at all.
        prices or {_INPUT: _FREE, _OUTPUT: _FREE},
        datetime.fromisoformat(since).replace(tzinfo=UTC).timestamp() if since else 0,
        tuple(period["hours"] or ()),
    )


def _overruled(listed: Mapping[str, Tiers], own: ModelSettings) -> dict[str, Tiers]:
    """A user's price for input or output replaces all of the list's prices on that side."""
    prices = {
        unit: tiers
        for unit, tiers in listed.items()
        if (own.output_price if unit.startswith("output") else own.input_price) is None
    }
    given = {_INPUT: own.input_price, _OUTPUT: own.output_price, _CACHED: own.cached_input_price}
    return prices | {unit: ((0, Decimal(str(p))),) for unit, p in given.items() if p is not None}


def _media_prices(tariff: Tariff, request: MediaRequest) -> dict[str, Tiers]:
    prices = dict(tariff.prices)
    match request:
        case EmbeddingRequest():
            prices[_OUTPUT] = _FREE
        case ImageRequest() if "output_image_mtok" in prices:
            if _OUTPUT in prices:
                prices.setdefault(_REASONING, prices[_OUTPUT])
            prices[_OUTPUT] = prices["output_image_mtok"]
        case SpeechRequest() if "input_mchars" in prices:
            a_thousand_calls = tariff.price("input_mchars", 0) * len(request.text) / 1000
            return {_INPUT: _FREE, _OUTPUT: _FREE, _REQUESTS: ((0, a_thousand_calls),)}
        case SpeechRequest() if "output_audio_mtok" in prices:
            prices[_OUTPUT] = prices["output_audio_mtok"]
        case TranscriptionRequest() if "input_audio_mtok" in prices:
            prices[_INPUT] = prices["input_audio_mtok"]
        case TranscriptionRequest() if prices.keys() & {"input_audio_hours", "audio_hours"}:
            hour = tariff.price("input_audio_hours", 0, tariff.price("audio_hours", 0))
            price = hour * _MILLION / (3600 * AUDIO_TOKENS_PER_SECOND)
            return {_INPUT: ((0, price),), _OUTPUT: prices.get(_OUTPUT, _FREE)}
    return prices
