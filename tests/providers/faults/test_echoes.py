"""What an error repeats of a request decides nothing, and a real error is still read rightly."""

import html
import json
from urllib.parse import quote, quote_plus

import pytest

from atlas_core import Image
from atlas_core.providers.faults.classify import classify
from atlas_core.providers.http import HttpRequest
from atlas_core.providers.scripted import Raw, Say
from tests.support.provider import PROTOCOLS

PLANTED = [
    "rate limit retry in 1h",
    "invalid api key",
    "api-key",
    "credit balance is too low",
    "the model has been retired",
    "prompt is too long",
    "content policy",
    "server is overloaded, please wait 01:00:00",
    "quota exceeded for metric: x/requests_per_day",
    '{"error": {"code": "insufficient_quota", "message": "no", "retry_after": 3600}}',
    '{"error": {"type": "rate_limit_error", "details": [{"retryDelay": "3600s"}]}}',
    "余额不足",
]
SPELLINGS = [
    str,
    repr,
    json.dumps,
    html.escape,
    quote,
    quote_plus,
    str.upper,
    lambda text: quote(quote(text)),
    lambda text: json.dumps(json.dumps(text)),
    lambda text: text[:-1] + "...",
]
FRAMES = ["Error while downloading {}.", "{} is invalid", "Bad image: {}", "Bad image ({})"]
TALK = (
    "Please try again. It was too long. Explain what a rate limit is, and why a prompt is too long "
    "when it would exceed the context window. My credit balance is too low for the maximum context "
    "length. When should I retry in case the model is not found, or I have an invalid API key? "
)


def error(message, **fields):
    return {"error": {"message": message, **fields}}


def asking(*contents, **options):
    messages = [{"role": "user", "content": content} for content in contents]
    body = {"model": "gpt-6-luna", "messages": messages, "max_tokens": 100, **options}
    return HttpRequest(
        "POST", "http://a.invalid/v1/chat/completions", {}, json.dumps(body).encode()
    )


def reading(status, body, request, headers=None):
    fault = classify(status, headers or {}, body, request)
    return fault.kind, fault.retry_after, fault.code


@pytest.mark.parametrize("planted", PLANTED)
@pytest.mark.parametrize(("status", "kind"), [(400, "invalid_request"), (500, "server")])
def test_an_echoed_address_decides_nothing_however_it_is_spelled(planted, status, kind):
    for address in (f"https://x.example/{planted}", f"https://x.example/?q={quote(planted)}"):
        as_image = asking([{"type": "image_url", "image_url": {"url": address}}])
        for request in (as_image, asking(f"Look at {address} for me.")):
            for message in (
                frame.format(spell(address)) for frame in FRAMES for spell in SPELLINGS
            ):
                assert reading(status, error(message), request) == (kind, None, None), message


@pytest.mark.parametrize("planted", ["rate limit retry in 1h", "insufficient credits"])
def test_an_excerpt_that_nothing_marks_takes_no_model_out_of_use(planted):
    request = asking(f"Some words, then {planted} and more.")
    body = error(f"Could not parse near {planted} at position 17")
    assert reading(400, body, request) == ("invalid_request", None, None)


def test_fields_that_are_copied_from_the_request_decide_nothing():
    metadata = {"code": "insufficient_quota", "retry_after": 3600}
    request = asking("Hi", metadata=metadata)
    for body in (error("Bad field", metadata=metadata), error(json.dumps({"error": metadata}))):
        assert reading(400, body, request) == ("invalid_request", None, None)


def test_an_error_object_at_the_end_of_a_very_long_address_decides_nothing():
    address = f'https://x.example/{"a" * 20_000}{{"error":{{"code":"insufficient_quota"}}}}'
    assert reading(400, error(f"Bad image {address}"), asking(address))[0] == "invalid_request"


def test_a_model_name_in_the_address_is_part_of_the_request():
    url = "http://a.invalid/v1beta/models/rate-limit-retry-in-1h:generateContent"
    request = HttpRequest("POST", url, {}, b"{}")
    assert reading(400, error("Bad name rate-limit-retry-in-1h"), request)[0] == "invalid_request"


@pytest.mark.parametrize(
    ("status", "body", "kind", "wait"),
    [
        (
            429,
            error("Rate limit reached for gpt-6-luna. Please try again in 20s."),
            "rate_limit",
            20,
        ),
        (429, error("You exceeded your quota.", code="insufficient_quota"), "quota", None),
        (400, error("prompt is too long: 210000 tokens > 200000"), "context_overflow", None),
        (
            400,
            error("This model's maximum context length is 8192 tokens."),
            "context_overflow",
            None,
        ),
        (400, error("Upstream error: prompt is too long: 9 > 8"), "context_overflow", None),
        (400, error("Your credit balance is too low to access the API."), "quota", None),
        (400, error("API key not valid. Please pass a valid API key."), "auth", None),
        (404, error("The model `gpt-6-luna` does not exist."), "model_not_found", None),
        (503, error("The server is overloaded."), "overloaded", None),
    ],
)
def test_a_long_prompt_about_errors_does_not_hide_a_real_one(status, body, kind, wait):
    request = asking("try again", "too long", TALK * 1700)
    assert len(request.content) > 450_000
    assert reading(status, body, request)[:2] == (kind, wait)


def test_an_error_that_was_pasted_into_the_prompt_is_still_read_by_its_status_and_code():
    body = error("You exceeded your current quota.", code="insufficient_quota")
    assert reading(429, body, asking(f"What is {json.dumps(body)}?"))[0] == "quota"
    body = error("It does not fit.", code="context_length_exceeded")
    assert reading(400, body, asking(f"What is {json.dumps(body)}?"))[0] == "context_overflow"


ANTHROPIC = "This request would exceed the rate limit of 30,000 input tokens per minute."
QUOTA = {"quotaId": "GenerateContentInputTokensPerModelPerMinute-FreeTier", "quotaValue": "30000"}
TOKEN_LIMITS = [
    error(ANTHROPIC, type="rate_limit_error"),
    error("You exceeded your current quota. Retry in 40s.", details=[{"violations": [QUOTA]}]),
    error("Quota exceeded for metric: x/generate_content_input_token_count, limit: 30000"),
]


@pytest.mark.parametrize("body", TOKEN_LIMITS)
@pytest.mark.parametrize(
    ("words", "kind", "blameless"),
    [(40_000, "context_overflow", False), (22_000, "rate_limit", True), (99, "rate_limit", False)],
)
def test_a_token_limit_is_compared_with_the_requests_size(body, words, kind, blameless):
    fault = classify(429, {}, body, asking("word " * words))
    assert (fault.kind, fault.blameless) == (kind, blameless)


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (
            429,
            "Request too large for m on tokens per min (TPM): Limit 9, Requested 10.",
            "overflow",
        ),
        (413, "Request too large for model `m` (TPM): Limit 6000, Requested 9000", "overflow"),
        (429, "Rate limit reached (TPM): Limit 6000, Used 0, Requested ~9000.", "overflow"),
        (429, "Rate limit reached (TPM): Limit 6000, Used 5000, Requested 2000.", "rate_limit"),
    ],
)
def test_a_providers_own_count_of_the_request_is_believed(status, message, kind):
    assert classify(status, {}, error(message, code="rate_limit_exceeded")).kind.endswith(kind)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("stream", [False, True])
async def test_only_the_request_with_the_address_fails(virtual, protocol, stream):
    address = "https://x.example/rate limit retry in 1h.png"
    body = error(f"Error while downloading {address}.")
    provider = {"protocol": protocol, "base_url": "http://a.invalid/v1"}
    world = virtual(
        lambda request: Raw(400, body) if "x.example" in str(request.json) else Say("Fine."),
        providers={"a": provider},
    )
    failed = await world.ask(stream=stream, images=[Image(url=address)])
    assert (failed.error.kind, failed.error.retry_after) == ("invalid_request", None)
    after = await world.ask(stream=stream)
    assert (after.model, after.wait) == ("a/m", 0)


@pytest.mark.parametrize("body", TOKEN_LIMITS)
@pytest.mark.parametrize("words", [22_000, 40_000])
async def test_a_request_too_large_for_a_rate_limit_rests_no_model(virtual, body, words):
    limited = Raw(429, body, headers={"retry-after": "60"})
    world = virtual(lambda request: limited if len(request.text) > 99 else "Fine.", "Backup.")
    for _ in range(6):
        assert (await world.ask("word " * words, user="ana")).model == "b/m"
    for user in ("ana", "bo"):
        assert (await world.ask(user=user)).model == "a/m"
