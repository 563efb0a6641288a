import json
import threading
from contextlib import closing
from http.client import HTTPConnection
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_core.gateway import exchange
from atlas_core.providers.scripted import Say
from tests.support.app import eventually
from tests.support.provider import chain_settings


def announce(gateway, length):
    """Sends a request's head and none of its body, and returns the response's status."""
    with closing(HTTPConnection("127.0.0.1", gateway.port, timeout=60)) as connection:
        headers = gateway.bearer(gateway.key) | {"content-length": str(length)}
        connection.request("POST", "/v1/chat/completions", headers=headers)
        return connection.getresponse().status


def test_a_body_announced_as_too_large_is_refused_unread(serve_gateway):
    assert announce(serve_gateway(), exchange.BODY_BYTES + 1) == 413


def test_a_body_of_unknown_length_is_refused_at_the_limit(serve_gateway):
    gateway = serve_gateway()
    pieces = (b" " * 2**20 for _ in range(exchange.BODY_BYTES // 2**20 + 1))

    response = gateway.http.post("/chat/completions", content=pieces)

    assert response.status_code == 413
    assert "32 MiB" in response.json()["error"]["message"]
    assert gateway.post().status_code == 200


def test_a_body_that_never_comes_gives_its_place_up(serve_gateway, monkeypatch):
    monkeypatch.setattr(exchange, "BODY_SECONDS", 0.05)

    assert announce(serve_gateway(), 10) == 408


def test_a_body_that_is_no_json_object_or_nests_too_deep_is_refused(serve_gateway):
    gateway = serve_gateway()
    nested = [b'{"a":' * depth + b"1" + b"}" * depth for depth in (65, 100_000)]

    for body in (b"", b"{", b"[]", b"\xff", b'{"a": "\\ud800"}', *nested):
        response = gateway.http.post("/chat/completions", content=body)
        assert (response.status_code, response.json()["error"]["code"]) == (400, "invalid_json")


@pytest.mark.parametrize(("limit", "value"), [("CALLS_IN_FLIGHT", 2), ("BYTES_IN_FLIGHT", 200)])
def test_past_what_may_be_in_flight_callers_are_told_to_come_back(
    limit, value, serve_provider, serve_gateway, monkeypatch
):
    monkeypatch.setattr(exchange, limit, value)
    release = threading.Event()
    provider = serve_provider(Say("Done", delay=release))
    gateway = serve_gateway(chain_settings(provider))

    with gateway.connect(), gateway.connect(stream=True):
        provider.wait_for(requests=2)
        refused = gateway.post()
    release.set()

    assert (refused.status_code, refused.headers["x-should-retry"]) == (429, "true")
    assert refused.headers["retry-after"] == "1"
    eventually(lambda: gateway.post().status_code == 200)


def test_other_addresses_and_methods_get_an_error_in_the_same_shape(serve_gateway):
    http = serve_gateway().http

    assert http.post("/completions").json()["error"]["code"] == "unknown_url"
    assert http.get("/chat/completions").status_code == 405


@pytest.mark.parametrize(("count", "status"), [(100_001, 400), (exchange.BODY_PARTS, 413)])
def test_a_body_of_very_many_small_things_is_refused(count, status, serve_gateway):
    body = {"model": "default", "messages": [{"role": "user", "content": "x"}] * count}

    response = serve_gateway().http.post("/chat/completions", json=body)

    assert response.status_code == status
    assert "00,000" in response.json()["error"]["message"]


def test_a_small_body_has_the_same_limit_of_parts(serve_gateway):
    content = b'{"model":"default","x":[%s[]]}' % (b"[]," * (exchange.BODY_PARTS - 2))

    response = serve_gateway().http.post("/chat/completions", content=content)

    assert (len(content) < 2**20, response.status_code) == (True, 413)


def test_brackets_in_a_prompt_are_not_objects(serve_gateway):
    code = 'print("\\"", [{}])' * exchange.BODY_PARTS
    body = {"model": "default", "messages": [{"role": "user", "content": code}]}

    assert serve_gateway().http.post("/chat/completions", json=body).status_code == 200


TEXT = st.text('"\\{[a')
JSON = st.recursive(TEXT | st.none(), lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner))


def parts_of(value):
    if not isinstance(value, dict | list):
        return 0
    return 1 + sum(map(parts_of, value.values() if isinstance(value, dict) else value))


@given(st.lists(JSON))
def test_objects_and_lists_are_counted_exactly_before_parsing(value):
    content, parts = json.dumps(value).encode(), parts_of(value)
    for limit in (parts - 1, parts):
        with patch.object(exchange, "BODY_PARTS", limit):
            assert exchange._has_too_many_parts(content) == (parts > limit)
