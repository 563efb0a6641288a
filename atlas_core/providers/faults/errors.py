"""Makes the error that a caller sees, with no key left anywhere in it."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from http.client import responses
from itertools import starmap
from typing import Any

import httpx

from atlas_core.common.limits import MIB, NAME_CHARACTERS
from atlas_core.common.redaction import MASK, mask, redact
from atlas_core.errors import ATTEMPT_ERRORS, ProviderError
from atlas_core.messages import Usage
from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.faults.report import MESSAGE_CHARACTERS, read_report
from atlas_core.providers.http import HttpRequest, HttpResponse
from atlas_core.providers.wire import fix_surrogates, loads, map_strings

#: What an error keeps of a body.
KEPT_BYTES = 1 * MIB

_REQUEST_ID_HEADERS = (
    *("x-request-id", "request-id", "apim-request-id", "mistral-correlation-id"),
    "x-amzn-requestid",
)
_KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
_PLAIN_HEADERS = ("host", "user-agent", "accept-encoding", "content-type")
# Shorter keys are placeholders, and masking them would mangle ordinary words.
_SHORTEST_KEY = 6


def request_id(headers: Mapping[str, str]) -> str | None:
    for name in _REQUEST_ID_HEADERS:
        if name in headers:
            return headers[name][:NAME_CHARACTERS]
    return None


def decode_body(raw: bytes) -> Any:
    """JSON where it is that, else the text."""
    try:
        return loads(raw)
    except ValueError:
        return raw.decode("utf-8-sig", "replace")


class ErrorMaker:
    """Makes the errors of one provider."""

    def __init__(
        self, provider: str, keys: Collection[str], tokens: Callable[[], Collection[str]]
    ) -> None:
        """`keys` are the fixed secrets, and `tokens` tells those that were fetched lately."""
        self._provider = provider
        self._keys = keys
        self._tokens = tokens

    def without_reply(
        self, kind: str, message: str, model: str | None, code: str | None = None
    ) -> ProviderError:
        return ATTEMPT_ERRORS[kind](
            self.scrub(message), provider=self._provider, model=model, code=code
        )

    def from_reply(
        self,
        fault: Fault,
        model: str | None,
        request: HttpRequest,
        response: HttpResponse,
        raw: bytes,
        usage: Usage | None,
    ) -> ProviderError:
        raw = raw[:KEPT_BYTES]
        status = response.status
        headers = self._scrub_headers(response.headers)
        message = fault.message or fault.code or responses.get(status if status > 299 else 0, "")
        body = map_strings(decode_body(raw), self.scrub)
        copy = httpx.Response(
            status,
            headers=headers,
            content=self.scrub(raw.decode("utf-8", "replace")).encode(),
            request=httpx.Request(request.method, request.url, headers=_masked_headers(request)),
        )
        return ATTEMPT_ERRORS[fault.kind](
            self.scrub(message)[:MESSAGE_CHARACTERS],
            provider=self._provider,
            model=model,
            status_code=status,
            # The log keeps the code, and a sentence in its place may quote the prompt.
            code=self.scrub(fault.code) if fault.code and " " not in fault.code else None,
            param=(read_report(body).parameter or "")[:NAME_CHARACTERS] or None,
            response_body=body,
            raw_response=copy,
            retry_after=fault.retry_after,
            provider_request_id=request_id(headers),
            usage=usage,
            should_retry=fault.should_retry
            and headers.get("x-should-retry", "").lower() != "false",
            blameless=fault.blameless,
            remedy=fault.remedy,
        )

    def scrub(self, text: str) -> str:
        for echoed in self._echoed_keys:
            text = echoed.sub(MASK, text)
        if tokens := self._tokens():
            # These are too long, and change too often, for a pattern of every spelling.
            text = mask(text, [*tokens, *(token.replace("/", r"\/") for token in tokens)])
        return redact(fix_surrogates(text))

    @cached_property
    def _echoed_keys(self) -> list[re.Pattern[str]]:
        """Each key as it is, or escaped for JSON (even JSON within JSON), an address or a page."""
        keys = sorted((k for k in self._keys if len(k) >= _SHORTEST_KEY), key=len, reverse=True)
        return [re.compile("".join(starmap(_spellings, enumerate(key)))) for key in keys]

    def _scrub_headers(self, headers: Mapping[str, str]) -> httpx.Headers:
        return httpx.Headers(
            [
                (self.scrub(name), MASK if name.lower() in _KEY_HEADERS else self.scrub(value))
                for name, value in headers.items()
                # These two describe the body as it was before decoding and masking.
                if name.lower() not in ("content-length", "content-encoding")
            ],
            encoding="utf-8",
        )


def _masked_headers(request: HttpRequest) -> dict[str, str]:
    """Any header but the plainest may hold a credential, whatever the way to authenticate."""
    return {name: v if name in _PLAIN_HEADERS else MASK for name, v in request.headers.items()}


def _spellings(place: int, character: str) -> str:
    plain, point = re.escape(character), ord(character)
    escaped = rf"\\{{1,4}}u(?i:{point:04x})"
    if character.isalnum():
        return f"(?:{plain}|{escaped})"
    any_form = rf"{escaped}|(?i:%{point:02x}|&#x{point:x};)|&#{point};|\\{{0,7}}{plain}"
    # A lookahead is never tried again, so a key with many backslashes takes linear time.
    return f"(?=(?P<c{place}>{any_form}))(?P=c{place})"
