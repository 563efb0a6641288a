import json
import sys
from datetime import UTC, datetime

import pytest
import time_machine
from botocore.config import Config
from botocore.eventstream import EventStreamBuffer
from botocore.session import Session
from hypothesis import given
from hypothesis import strategies as st

from atlas_core import Atlas, Settings, errors
from atlas_core.providers.clouds.event_stream import MEDIA_TYPE, FrameParser
from atlas_core.providers.endpoint import resolve
from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.scripted import Raw
from atlas_core.settings import ProviderSettings
from tests.providers.clouds.frames import chunk, frame
from tests.providers.wires import GREETING, GREETINGS, document

CLAUDE = "global.anthropic.claude-sonnet-5-6"
ARN = "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-haiku-5-5"
SECRET, TOKEN = "made/up+secret/0123456789", "made/up/session+token=="


@pytest.fixture
def credentials(home, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIDMADEUP")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    monkeypatch.setenv("AWS_SESSION_TOKEN", TOKEN)


def address(server):
    return f"http://127.0.0.1:{server.port}"


def bedrock(server, **table):
    table = {"base_url": address(server), "region": "eu-west-1", **table}
    return Atlas(
        Settings.from_dict({"providers": {"bedrock": table}, "retry": {"max_attempts": 1}})
    )


def botocore_client(server):
    once = Config(retries={"total_max_attempts": 1})
    return Session().create_client(
        "bedrock-runtime", "eu-west-1", endpoint_url=address(server), config=once
    )


def exception(name):
    return frame({":message-type": "exception", ":exception-type": name}, b'{"message": "Sorry."}')


def streaming(*frames):
    return Raw(200, b"".join(frames), headers={"content-type": MEDIA_TYPE})


ANSWER = [chunk(event) for event in GREETINGS["anthropic"]]


@pytest.mark.parametrize("model", [CLAUDE, ARN, "us.anthropic.claude-haiku-4-5-20251001-v1:0"])
@time_machine.travel(datetime(2026, 12, 31, tzinfo=UTC), tick=False)
def test_the_address_and_signature_are_those_of_botocores_client(
    credentials, serve_provider, model
):
    server = serve_provider("Hi")
    with bedrock(server) as atlas:
        assert atlas.text(f"bedrock/{model}", "Grüß dich").text == "Hi"
    body = json.dumps(server.requests[0].json, separators=(",", ":"), ensure_ascii=False)
    botocore_client(server).invoke_model(modelId=model, body=body, contentType="application/json")

    ours, theirs = server.requests
    assert (ours.model, ours.url.raw_path) == (model, theirs.url.raw_path)
    for name in ("authorization", "x-amz-date", "x-amz-security-token"):
        assert ours.headers[name] == theirs.headers[name]
    assert ours.json["anthropic_version"] == "bedrock-2023-05-31"
    assert "model" not in ours.json


def test_a_stream_reads_as_botocores_client_reads_it(credentials, serve_provider):
    server = serve_provider(streaming(*ANSWER))
    with bedrock(server) as atlas, atlas.stream(f"bedrock/{CLAUDE}", "Hi") as stream:
        pieces = list(stream)
    sent = server.requests[0]
    theirs = botocore_client(server).invoke_model_with_response_stream(
        modelId=CLAUDE, body=json.dumps(sent.json)
    )

    events = [json.loads(event["chunk"]["bytes"]) for event in theirs["body"]]
    assert (
        "".join(pieces) == "".join(e.get("delta", {}).get("text", "") for e in events) == GREETING
    )
    assert sent.url.raw_path == server.requests[1].url.raw_path
    assert "stream" not in sent.json


#: One header of each type that is not text.
OTHER_HEADERS = b"".join(
    b"\x01" + bytes([97 + kind, kind]) + b"\x00\x02ab"[:4] * (kind == 6) + b"\x07" * size
    for kind, size in {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 6: 0, 8: 8, 9: 16}.items()
)
NAMES = st.text(min_size=1, max_size=9).map(":".__add__)


@given(
    st.lists(st.tuples(st.dictionaries(NAMES, st.text()), st.binary()), max_size=4),
    st.integers(1, 200),
)
def test_frames_are_split_as_botocore_splits_them_however_they_arrive(messages, size):
    data = b"".join(frame(headers, payload, OTHER_HEADERS) for headers, payload in messages)
    parser, theirs = FrameParser(), EventStreamBuffer()
    theirs.add_data(data)

    ours = [each for at in range(0, len(data), size) for each in parser.feed(data[at : at + size])]

    expected = [({n: v for n, v in m.headers.items() if n[0] == ":"}, m.payload) for m in theirs]
    assert ours == expected == messages


def test_a_change_of_any_byte_is_noticed():
    for at in range(len(ANSWER[0])):
        damaged = bytearray(ANSWER[0])
        damaged[at] ^= 1
        with pytest.raises(Fault, match="damaged"):
            list(FrameParser().feed(damaged))


@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        (exception("throttlingException"), "rate_limit"),
        (exception("modelStreamErrorException"), "server"),
        (exception("serviceUnavailableException"), "overloaded"),
        (exception("modelTimeoutException"), "timeout"),
        (exception("validationException"), "invalid_request"),
        (frame({":message-type": "error", ":error-code": "InternalFailure"}, b""), "server"),
        (ANSWER[1][:-1] + b"?", "malformed_response"),
        (ANSWER[1][:20], "stream_interrupted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stream_that_ends_badly_fails_with_its_kind(credentials, serve_provider, ending, kind):
    with (
        bedrock(serve_provider(streaming(ANSWER[0], ending))) as atlas,
        pytest.raises(errors.ProviderError) as caught,
        atlas.stream(f"bedrock/{CLAUDE}", "Hi") as stream,
    ):
        list(stream)
    assert caught.value.attempts[0].kind == kind


@pytest.mark.parametrize(
    ("status", "name", "message", "kind"),
    [
        (403, "UnrecognizedClientException", "The security token is invalid.", "auth"),
        (403, "ExpiredTokenException", "The security token is expired", "auth"),
        (403, "InvalidSignatureException", "Signature expired", "auth"),
        (403, "AccessDeniedException", "You don't have access to the model.", "permission"),
        (429, "ThrottlingException", "Too many tokens, please wait before trying.", "rate_limit"),
        (400, "ValidationException", "Input is too long for requested model.", "context_overflow"),
        (
            400,
            "ValidationException",
            "The provided model identifier is invalid.",
            "model_not_found",
        ),
        (
            400,
            "ValidationException",
            "Invocation of model ID x with on-demand throughput isn’t supported.",
            "model_not_found",
        ),
        (400, "ServiceQuotaExceededException", "Your request exceeds a quota.", "rate_limit"),
        (424, "ModelErrorException", "The system had an unexpected error.", "server"),
    ],
)
def test_a_refusal_is_read_with_its_header(
    credentials, serve_provider, status, name, message, kind
):
    headers = {"x_amzn_errortype": f"{name}:http://x.invalid/", "x_amzn_requestid": "abc"}
    with (
        bedrock(serve_provider(document({"message": message}, status, **headers))) as atlas,
        pytest.raises(errors.ProviderError) as caught,
    ):
        atlas.text(f"bedrock/{CLAUDE}", "Hi")
    attempt = caught.value.attempts[0]
    assert (attempt.kind, attempt.provider_request_id) == (kind, "abc")


def test_a_profiles_token_that_aws_echoes_is_masked(serve_provider, tmp_path):
    (tmp_path / "aws_shared_credentials_file").write_text(
        f"[prod]\naws_access_key_id=AKIDPROD\naws_secret_access_key={SECRET}\n"
        f"aws_session_token={TOKEN}\n"
    )
    echo = json.dumps({"message": f"It should have been x-amz-security-token:{TOKEN}"})
    server = serve_provider(document(echo.replace("/", "\\/"), 403))
    with (
        bedrock(server, aws_profile="prod") as atlas,
        pytest.raises(errors.ProviderError) as caught,
    ):
        atlas.text(f"bedrock/{CLAUDE}", "Hi")

    error = caught.value
    assert "Credential=AKIDPROD/" in server.requests[0].headers["authorization"]
    shown = (
        error,
        error.response_body,
        error.raw_response.text,
        error.raw_response.request.headers.raw,
    )
    assert "session+token" not in repr(shown) + error.provider_message
    assert "[redacted]" in error.provider_message


def test_an_api_key_needs_no_botocore(serve_provider, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore.session", None)
    server = serve_provider(streaming(*ANSWER))
    with (
        bedrock(server) as atlas,
        pytest.raises(errors.AuthenticationError, match="pip install 'botocore'"),
    ):
        atlas.text(f"bedrock/{CLAUDE}", "Hi")

    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "made-up-api-key")
    with bedrock(server, headers={"anthropic-beta": "one, two"}) as atlas:
        assert atlas.text(f"bedrock/{CLAUDE}", "Hi").text == GREETING
    assert server.requests[0].headers["authorization"] == "Bearer made-up-api-key"
    assert server.requests[0].json["anthropic_beta"] == ["one", "two"]


@pytest.mark.parametrize(
    ("table", "message"),
    [({}, "No AWS credentials were found"), ({"aws_profile": "gone"}, r"profile \(gone\)")],
)
def test_without_credentials_nothing_is_sent_and_the_cause_is_named(serve_provider, table, message):
    server = serve_provider()
    with (
        bedrock(server, **table) as atlas,
        pytest.raises(errors.AuthenticationError, match=message),
    ):
        atlas.text(f"bedrock/{CLAUDE}", "Hi")
    assert server.count == 0


@pytest.mark.parametrize(
    ("model", "path"),
    [
        ("openai.gpt-oss-120b-1:0", "/openai/v1/chat/completions"),
        ("us.openai.gpt-6-luna", "/openai/v1/responses"),
        ("my-profile", "/model/my-profile/invoke"),
    ],
)
def test_each_model_is_asked_in_its_own_protocol(credentials, serve_provider, model, path):
    server, own = serve_provider("Hi"), {"my-profile": {"base_model": "anthropic/claude-haiku-5-5"}}
    with bedrock(server, models=own) as atlas:
        reply = atlas.text(f"bedrock/{model}", "Hi")
    assert (reply.text, server.requests[0].url.path) == ("Hi", path)
    assert "/eu-west-1/bedrock/aws4_request" in server.requests[0].headers["authorization"]


@pytest.mark.parametrize(
    ("table", "environ", "region"),
    [
        ({"region": "eu-west-1"}, {"AWS_REGION": "us-east-1"}, "eu-west-1"),
        ({}, {"AWS_DEFAULT_REGION": "us-gov-west-1"}, "us-gov-west-1"),
        ({"base_url": "https://v.bedrock-runtime.us-west-2.vpce.amazonaws.com"}, {}, "us-west-2"),
        ({}, {"AWS_REGION": "example.com/"}, None),
        ({}, {}, None),
    ],
)
def test_the_region_is_never_guessed(table, environ, region):
    endpoint = resolve("bedrock", ProviderSettings(preset="bedrock", **table), environ, {})
    if region is None:
        assert "No region is set" in endpoint.problem
    else:
        assert (endpoint.cloud.region, endpoint.problem) == (region, None)
        assert f"bedrock-runtime.{region}." in endpoint.base_url
