"""Error bodies of our own, worded as providers and proxies word theirs."""

import json

import pytest

from atlas_core.providers.faults.classify import classify
from tests.providers.wires import document, stream
from tests.support.provider import PROTOCOLS


def error(message, **fields):
    return {"error": {"message": message, **fields}}


def google(message, status, *details):
    return error(message, status=status, details=list(details))


KINDS = {
    "auth": [
        (401, ""),
        (401, {"detail": "Unauthorized"}),
        (401, error("No auth credentials found", code=401)),
        (403, {"detail": "Not authenticated"}),
        (400, google("Renew it.", "INVALID_ARGUMENT", {"reason": "API_KEY_INVALID"})),
        (400, google("API key expired. Please renew the API key.", "INVALID_ARGUMENT")),
        (403, google("Method doesn't allow unregistered callers.", "PERMISSION_DENIED")),
        (400, error("This organization has been disabled.", type="invalid_request_error")),
        (403, {"code": "permission-denied", "error": "The API key xa**zz is disabled."}),
        (429, error("Your access was terminated.", code="access_terminated")),
        (403, google("Consumer 'api_key:x' has been suspended.", "PERMISSION_DENIED")),
        (200, error("Bad credentials", type="authentication_error")),
        (200, {"error_type": "authentication"} | error("Rejected", code="server_error")),
    ],
    "permission": [
        (403, error("Your API key does not have permission to use the specified resource.")),
        (403, error("Not offered here", code="unsupported_country_region_territory")),
        (401, error("You have insufficient permissions for this operation. Missing scopes: x")),
        (400, error("Your organization must be verified to use this model.", param="model")),
        (400, error("The model needs its terms accepted.", code="model_terms_required")),
        (400, google("Free tier is not available in your country.", "FAILED_PRECONDITION")),
        (404, error("No endpoints found matching your data policy")),
        (451, ""),
        (404, error("Your organization must be verified to use `m`.", code="model_not_found")),
        (400, error("Your organization must be verified to stream it.", param="stream")),
        (403, error("Your resource has been temporarily blocked under our content policy.")),
        (400, error("This credential is only authorized for use with another product.")),
        (404, error("No endpoints available matching your guardrail restrictions")),
    ],
    "quota": [
        (402, error("Insufficient Balance", code="invalid_request_error")),
        (402, error("Prompt tokens limit exceeded: 9000 > 800. Raise the key's limit.")),
        (429, error("Nothing is left.", code="credit_balance_exhausted")),
        (429, google("Quota exceeded for metric: a/b_per_day, limit: 9", "RESOURCE_EXHAUSTED")),
        (429, google("None is left.", "RESOURCE_EXHAUSTED", {"reason": "QUOTA_EXHAUSTED"})),
        (429, google("You have exhausted your daily quota on this model.", "RESOURCE_EXHAUSTED")),
        (429, error("Stopped.", code="project_spend_limit_exceeded")),
        (429, error("You exceeded your current quota, please check your plan.")),
        (429, {"error": "Your team has used all available credits or reached its spending limit."}),
        (403, {"error": "Your newly created team doesn't have any credits yet."}),
        (403, error("Key limit exceeded (total limit).", code=403)),
        (400, error("You have reached your specified workspace API usage limits.")),
        (400, error("Budget has been exceeded! Current cost: 9, Max budget: 8")),
        (429, google("Your prepayment credits are depleted.", "RESOURCE_EXHAUSTED")),
        (429, google("Your project has exceeded its monthly spending cap.", "RESOURCE_EXHAUSTED")),
        (429, google("Quota exceeded for metric: a/b, limit: 0, model: m", "RESOURCE_EXHAUSTED")),
        (429, error("Rate limit reached for m on requests per day (RPD): Limit 200")),
        (429, {"error": "you have reached your weekly usage limit, upgrade for higher limits"}),
    ],
    "rate_limit": [
        (429, "Too Many Requests"),
        (429, error("Your traffic grew too fast.", code="slow_down")),
        (429, error("This would exceed the rate limit of 30,000 input tokens per minute.")),
        (429, {"message": "Tokens per minute limit exceeded - too many tokens processed."}),
        (429, {"message": "Too many tokens, please wait before trying again."}),
        (429, google("You exceeded your current quota, check billing.", "RESOURCE_EXHAUSTED")),
        (429, google("Resource has been exhausted (e.g. check quota).", "RESOURCE_EXHAUSTED")),
        (429, error("Rate limit exceeded: free-models-per-min. Buy more credits to lift it.")),
        (200, {"type": "error", "code": "rate_limit_exceeded", "message": "Later."}),
        (500, error("Upstream said: 429 Too Many Requests")),
    ],
    "overloaded": [
        (503, ""),
        (498, error("Flex is full.")),
        (200, error("We were unable to start processing your request in time.")),
        (429, error("The engine is currently overloaded, please try again later.")),
        (429, {"message": "Service tier capacity exceeded for this model.", "code": "3505"}),
        (500, error("Overloaded", type="api_error")),
        (503, {"error": "server busy, please try again.  maximum pending requests exceeded"}),
        (200, google("The service is currently unavailable.", "UNAVAILABLE")),
    ],
    "context_overflow": [
        (413, "<html><head><title>413 Request Entity Too Large</title></head></html>"),
        (400, error("Too much.", code="context_length_exceeded", param="input")),
        (400, error("input length and `max_tokens` exceed context limit: 9 + 9 > 10")),
        (400, {"error": "This model's maximum prompt length is 10 but the request contains 11"}),
        (400, error("Please reduce the length of the messages or completion.", param="messages")),
        (400, {"message": "Prompt is too big for a model with 8 maximum context length"}),
        (400, error("The decoder prompt (length 9) is longer than the maximum model length of 8.")),
        (400, {"error": "The tokens to keep from the prompt is greater than the context length"}),
        (400, error("Invalid 'input[3].output': string too long.", param="input[3].output")),
        (400, google("It supports up to 8. Reduce the input token count.", "INVALID_ARGUMENT")),
        (400, error("max_tokens must be at least 1, got -120.")),
        (500, error("context shift is disabled", type="server_error")),
        (500, error("input (900 tokens) is too large to process.", type="server_error")),
        (400, {"message": "Input is too long for requested model."}),
        (422, {"error": "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8"}),
        (500, error("Context size has been exceeded.", type="server_error")),
        (
            400,
            error(
                "Provider returned error", metadata={"raw": json.dumps(error("prompt is too long"))}
            ),
        ),
        (200, error("Your input exceeds the context window of this model.")),
    ],
    "content_filter": [
        (400, error("Invalid prompt: your prompt was flagged.", code="invalid_prompt")),
        (400, error("Your request was rejected by the safety system.")),
        (400, error("No.", code="moderation_blocked")),
        (400, error("No.", innererror={"code": "ResponsibleAIPolicyViolation"})),
        (403, {"error": "Content violates usage guidelines. Failed check: SAFETY_CHECK_TYPE_BIO"}),
        (403, error("Request blocked: prompt injection patterns detected")),
        (403, error("Declined.", metadata={"error_type": "refusal"})),
        (200, error("Input data may contain inappropriate content.")),
    ],
    "model_not_found": [
        (404, error("The model `m` does not exist or you do not have access to it.")),
        (404, error("It is not there.", code="DeploymentNotFound")),
        (400, error("The model `m` has been decommissioned and is no longer supported.")),
        (400, error("Model Not Exist", code="invalid_request_error")),
        (400, error("vendor/m is not a valid model ID", code=400)),
        (400, {"object": "error", "message": "Invalid model: m", "code": "1500"}),
        (400, {"code": "invalid-argument", "error": "Model not found: m"}),
        (400, error("This model models/m is no longer available to new users.")),
        (410, ""),
    ],
    "invalid_request": [
        (400, ""),
        (400, error("`temperature` is deprecated for this model.")),
        (400, error("messages.0.content.0.image: image exceeds 5 MB maximum")),
        (400, error("Invalid 'tools[0].name': string too long.", code="string_above_max_length")),
        (404, error("No endpoints found that support tool use.")),
        (404, error("This model is only supported in v1/responses.")),
        (404, error("Item with id 'msg_1' not found.", param="input")),
        (500, error("Jinja Exception: System message must be at the beginning.")),
        (405, "Method Not Allowed"),
        (422, {"detail": [{"loc": ["body", "n"], "msg": "Extra inputs are not permitted"}]}),
        (500, error("Conversation roles must alternate user/assistant")),
        (501, error("Start the server with --embeddings.", type="not_supported_error")),
        (200, error("The image is broken.", code="invalid_image")),
    ],
    "timeout": [
        (408, ""),
        (499, ""),
        (504, "upstream request timeout"),
        (522, ""),
        (524, "error code: 524"),
        (200, google("Deadline expired.", "DEADLINE_EXCEEDED")),
    ],
    "server": [
        (409, ""),
        (500, None),
        (500, []),
        (502, "Bad Gateway"),
        (520, ""),
        (521, ""),
        (599, 7),
        (200, {"error": "llama runner process has terminated"}),
        (200, error("Provider disconnected", code=502)),
    ],
    "malformed_response": [
        (400, error("Failed to generate JSON.", code="json_validate_failed")),
        (500, error("error parsing tool call: raw='{', err=unexpected end")),
    ],
}
CASES = [(kind, *case) for kind, cases in KINDS.items() for case in cases]


@pytest.mark.parametrize(("kind", "status", "body"), CASES)
def test_a_failure_is_read_as_its_kind(kind, status, body):
    assert classify(status, {}, body).kind == kind


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_every_protocol_reads_each_kind_from_the_wire(read, protocol):
    for kind, ((status, body), *_) in KINDS.items():
        found = await read(document(body, status), protocol, streamed=True)
        assert (found.kind, found.status_code, found.provider) == (kind, status, "p")
        assert found.response_body == body
        assert found.provider_message


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_an_error_under_status_200_is_read_in_a_body_and_in_a_stream(read, protocol):
    for kind, _, body in (case for case in CASES if case[1] == 200):
        for reply in (document(body), stream(body)):
            found = await read(reply, protocol)
            assert (found.kind, found.status_code, found.response_body) == (kind, 200, body)


@pytest.mark.parametrize(
    "body",
    [
        error("Invalid value: 'invalid api key'. Supported values are: 'low', 'high'."),
        error("Unknown tool `insufficient credits`"),
        error("No such value: model not found", param="reasoning_effort"),
        {"detail": [{"loc": ["body", "x"], "msg": "Bad", "input": "my api key is invalid"}]},
        error("1 validation error: [{'msg': 'Bad', 'input': {'content': 'rate limit'}}]"),
    ],
)
def test_a_callers_echoed_words_cannot_take_a_model_out_of_use(body):
    assert classify(400, {}, body).kind == "invalid_request"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"detail": "Not Found"}, "Not Found"),
        ({"detail": {"error": "Nested"}}, "Nested"),
        ({"errors": [{"message": "One"}, {"message": "Two"}]}, "One: Two"),
        ({"title": "Bad thing", "status": 400}, "Bad thing"),
        ({"message": {"detail": [{"loc": ["body", 0], "msg": "No", "input": "x"}]}}, "body.0: No"),
        (error("Bad [type=string, input_value='my prompt']"), "Bad [type=string, …"),
        (error("Error code: 400 - " + json.dumps(error("Inner"))), "Error code: 400: Inner"),
        ("<html><title>A &amp; B</title><body>Long</body></html>", "A & B"),
        ("<p>Only\n text</p>", "Only text"),
    ],
)
def test_the_message_is_found_in_any_shape_and_holds_no_echoed_input(body, message):
    assert classify(400, {}, body).message == message


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after": "1.5"}, "Try again in 9s", 1.5),
        ({"retry-after": "0"}, "", 0),
        ({"retry-after-ms": "250", "retry-after": "1"}, "", 0.25),
        ({"retry-after-ms": "soon", "retry-after": "1"}, "", 1),
        ({"retry-after": "Fri, 01 Jan 2021 00:00:00 GMT"}, "", 0),
        *(({"retry-after": odd}, "", None) for odd in ("-1", "nan", "inf", "1e9", "9" * 400)),
        ({}, google("Retry in 9.9s", "X", {"retryDelay": "2.5s"}), 2.5),
        ({}, "Please try again in 1h2m3.5s.", 3723.5),
        ({}, "Please try again in 20ms.", 0.02),
        ({}, "Try again in 2 minutes and 5 seconds", 125),
        ({}, "Please wait 30 seconds before retrying.", 30),
        ({}, "Quota will be replenished in 06:12:30.", 22350),
        ({}, "Try again in 5 months", None),
    ],
)
def test_the_wait_comes_from_headers_then_fields_then_words(headers, body, seconds):
    assert classify(429, headers, body).retry_after == seconds


@pytest.mark.parametrize(
    ("status", "message", "blameless", "remedy"),
    [
        (400, "max_tokens: 9000 > 8192, which is the maximum allowed", True, None),
        (402, "This needs more credits. You asked for 64000, but can only afford 9000", True, None),
        (402, "This needs more credits. You asked for 64000, but can only afford 0", False, None),
        (400, "Your organization must be verified to stream this model.", True, None),
        (500, "Failed to parse tool call arguments as JSON", True, None),
        (400, "Invalid `signature` in `thinking` block", False, "drop_thinking"),
        (400, "The encrypted content for item rs_1 could not be verified.", False, "drop_thinking"),
        (404, "Item with id 'rs_1' not found.", False, "drop_thinking"),
        (400, "Corrupted thought signature.", False, "drop_thinking"),
    ],
)
def test_blame_and_remedy_follow_the_cause(status, message, blameless, remedy):
    fault = classify(status, {}, error(message))
    assert (fault.blameless, fault.remedy) == (blameless, remedy)


async def test_a_provider_can_forbid_a_retry_and_names_its_request(read):
    found = await read(document({}, 500, x_should_retry="false", request_id="req_7"))
    assert (found.should_retry, found.provider_request_id) == (False, "req_7")


@pytest.mark.parametrize(
    "body", [b"", b"\xff\xfe\x00bad \xe9", b'{"error": {"mess', b"[" * 100_000]
)
async def test_an_unreadable_error_body_leaves_the_status_to_decide(read, body):
    found = await read(document(body, 503))
    assert found.kind == "overloaded"
    assert str(found).encode()


async def test_a_refusal_framed_as_a_stream_is_read(read):
    body = f"event: error\ndata: {json.dumps(error('prompt is too long'))}\n\n"
    found = await read(document(body, 400, content_type="text/event-stream"))
    assert (found.kind, found.provider_message) == ("context_overflow", "prompt is too long")
