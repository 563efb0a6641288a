"""How much output to allow, and to reserve money for, where the caller did not say."""

from atlas_core.messages import MediaRequest, Request
from atlas_core.providers.prices import ModelFacts
from atlas_core.providers.tokens import estimate_input_tokens, estimate_output_tokens

#: The output limit where a budget or a protocol needs one.
OWN_OUTPUT_LIMIT = 16_384
_LEAST_OUTPUT_LIMIT = 1_024


def own_limit(request: Request, facts: ModelFacts, *, doubled: bool) -> int:
    """Atlas's limit, lowered to what the model allows."""
    wanted = OWN_OUTPUT_LIMIT * (2 if doubled else 1)
    most = min(wanted, facts.max_output_tokens or wanted)
    if window := facts.context_window:
        # Some servers refuse a limit that does not fit beside the prompt.
        room = window - estimate_input_tokens(request)
        most = min(most, max(room, min(_LEAST_OUTPUT_LIMIT, window // 4), 1))
    return most


def fixed_limit(request: Request | MediaRequest) -> int | None:
    """The most output that the request can lead to; None where Atlas is free to choose."""
    if isinstance(request, Request):
        return request.max_output_tokens
    return estimate_output_tokens(request)
