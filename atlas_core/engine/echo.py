"""What the log may keep of a provider's message, which can quote the prompt."""

from collections.abc import Iterable

from atlas_core import limits
from atlas_core.errors import ContentFilterError, ProviderError
from atlas_core.messages import MediaRequest, Request, texts_of
from atlas_core.redaction import redact

_MASK = "[prompt]"
# Any quotation of _WINDOW + _STRIDE characters is found, with few searches of a long prompt.
_WINDOW = 12
_STRIDE = 6
_SHORTEST_PROMPT = 8


def loggable(error: ProviderError, request: Request | MediaRequest, secrets: Iterable[str]) -> str:
    if isinstance(error, ContentFilterError) and error.status_code == 200:
        return "The model declined."  # Its wording is a reply, and often restates the request.
    cap = limits.LOGGED_MESSAGE_CHARACTERS
    message = redact(error.provider_message[: 8 * cap], secrets)[:cap]
    if error.status_code is None:
        return message  # Atlas's own words.
    texts = texts_of(request)
    for text in texts:
        if _SHORTEST_PROMPT <= len(text) < _WINDOW + _STRIDE:
            message = message.replace(text, _MASK)
    return _without_quotations(message, "\0".join(texts))[:cap]


def _without_quotations(message: str, prompt: str) -> str:
    kept, done, at = [], 0, 0
    while at + _WINDOW <= len(message):
        found = prompt.find(message[at : at + _WINDOW])
        if found >= 0:
            shift = found - at
            start, end = at, at + _WINDOW
            while start > max(done, -shift) and message[start - 1] == prompt[start - 1 + shift]:
                start -= 1
            while end < len(message) and prompt[end + shift : end + shift + 1] == message[end]:
                end += 1
            # A shorter match is a phrase that any two texts may share.
            if end - start >= _WINDOW + _STRIDE:
                kept += [message[done:start], _MASK]
                done = at = end
                continue
        at += _STRIDE
    return "".join(kept) + message[done:]
