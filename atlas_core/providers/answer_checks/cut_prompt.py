"""Detects a server that cut the prompt to fit its window, and answered without saying so."""

import re
from itertools import islice

from atlas_core.errors import PROMPT_CUT
from atlas_core.messages import NativePart, Request, Usage
from atlas_core.providers.faults.fault import Fault

#: Servers that cut keep at least half of a window of 2,048. One that reports less has left its
#: cache uncounted.
_SMALLEST_CUT = 1_001
#: Prose has about four. Below this, the count is plausible and the prompt is not searched.
_SUSPECT_CHARACTERS_PER_TOKEN = 6
#: Every tokenizer needs about one token or more for each of these.
_WORD_PIECE = re.compile(r"[^\W_]{1,10}")
#: With one of these, the caller has asked the provider to shorten the prompt.
_SHORTENING = frozenset(
    {"truncation", "context_management", "transforms", "truncate_prompt_tokens"}
)


def check_prompt_was_read(request: Request, usage: Usage | None) -> None:
    """Raises the `Fault` of a context overflow where far fewer tokens were read than sent."""
    if usage is None or usage.input_tokens < _SMALLEST_CUT:
        return
    # Some servers count the cached tokens beside the others, not among them.
    cached = usage.cached_tokens + usage.cache_write_tokens
    read = usage.input_tokens + cached
    texts = [message.text for message in request.messages]
    if sum(map(len, texts)) < _SUSPECT_CHARACTERS_PER_TOKEN * read or cached >= usage.input_tokens:
        return
    if _may_be_shortened(request):
        return
    if next(islice(_WORD_PIECE.finditer("\n".join(texts)), read * 3 // 2, None), None):
        raise Fault(
            "context_overflow",
            f"The server read only {usage.input_tokens:,} tokens of a far longer prompt, so its "
            "answer was not used. Raise its context length.",
            code=PROMPT_CUT,
        )


def _may_be_shortened(request: Request) -> bool:
    fields = {**(request.extra_body or {}), **(request.native.body if request.native else {})}
    # A provider's own summary stands for all that came before it.
    parts = (part for message in request.messages for part in message.parts)
    return any(fields.get(name) not in (None, "disabled", []) for name in _SHORTENING) or any(
        isinstance(part, NativePart) for part in parts
    )
