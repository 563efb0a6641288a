"""A model, with all that a call needs to know of it."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from atlas_core.messages import MediaRequest, Request, Usage
from atlas_core.providers.client import ProviderClient
from atlas_core.providers.cost_factors import at_its_tier
from atlas_core.providers.params import with_params
from atlas_core.providers.prices import ModelFacts, model_facts
from atlas_core.providers.profiles import Profile
from atlas_core.resilience.models import Candidate
from atlas_core.settings import ModelSettings

_SURCHARGES_KEPT = 20


@dataclass(frozen=True)
class Model(Candidate):
    """One "provider/model" under one revision of the settings. Its breakers are in `state`."""

    #: Has the provider's address, key, protocol and preset.
    client: ProviderClient
    #: The model's own table in the settings, if it has one.
    settings: ModelSettings | None

    @cached_property
    def facts(self) -> ModelFacts:
        """Its prices and limits. The first use may block for a second, to load the price list."""
        return model_facts(self.client.endpoint, self.parsed.id, self.settings)

    @cached_property
    def profile(self) -> Profile:
        """What it accepts, such as images, PDFs and a prefill."""
        return self.client.endpoint.profile_of(self.parsed.id)

    @property
    def base_id(self) -> str:
        """The id of its `base_model`, or else its own."""
        return self.client.endpoint.base_id(self.parsed.id)

    def with_params(self, request: Request | MediaRequest) -> Request | MediaRequest:
        """`request` with the `params` of its table, wherever the caller has set nothing."""
        if self.settings and self.settings.params and isinstance(request, Request):
            return with_params(request, self.settings.params)
        return request

    @property
    def has_facts(self) -> bool:
        """Whether `facts` is loaded, and so does not block."""
        return "facts" in self.__dict__

    def is_alive_since(self, moment: float) -> bool:
        """Whether it has given output, or answered a probe, after that monotonic time."""
        return max(self.state.liveness.last_output, self.state.liveness.probed) > moment

    def facts_for(self, request: Request | MediaRequest) -> ModelFacts:
        """`facts`, with the prices that apply to this kind of request."""
        facts = self.facts if isinstance(request, Request) else self.facts.for_media(request)
        if isinstance(request, Request) and (request.native or request.extra_body):
            facts = at_its_tier(facts, request, self.client.endpoint, self.parsed.id)
        surcharges = self._surcharges.get(type(request))
        return replace(facts, surcharge=max(surcharges)) if surcharges else facts

    def charge_for(self, request: Request | MediaRequest, usage: Usage) -> Decimal | None:
        """An attempt's cost in USD. Later ones reserve what a stated cost has been higher by."""
        facts = self.facts_for(request)
        if usage.stated_cost is not None:
            listed = facts.cost(replace(usage, stated_cost=None, estimated=False))
            if listed is not None:
                earlier = self._surcharges.get(type(request), ())[1 - _SURCHARGES_KEPT :]
                surcharge = max(usage.stated_cost - listed, Decimal(0))
                self._surcharges[type(request)] = (*earlier, surcharge)
        return facts.cost(usage)

    @cached_property
    def _surcharges(self) -> dict[type, tuple[Decimal, ...]]:
        return {}
