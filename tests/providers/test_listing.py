import asyncio
from datetime import date

import httpx
import pytest

from atlas_core.errors import ProviderError, UnsupportedFeatureError
from atlas_core.providers import listing
from atlas_core.providers.listing import ModelInfo, Voice
from atlas_core.providers.scripted import Fail
from tests.providers.wires import client_for
from tests.support.provider import PROTOCOLS
from tests.support.transport import FunctionTransport, json_response


def paged(pages, **settings):
    """A client of a server that has just these pages, by path and query."""

    def answer(request):
        return json_response(pages[httpx.URL(request.url).raw_path.decode()])

    return client_for(FunctionTransport(answer), **settings)


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_models_are_listed_and_a_refusal_is_a_typed_error(connect, protocol):
    server, client = connect("Hi", protocol=protocol)
    assert [model.id for model in await client.models()] == ["model"]
    server.listing = Fail("auth", message="Not this key")
    with pytest.raises(ProviderError, match="Not this key") as caught:
        await client.models()
    assert (caught.value.kind, caught.value.model) == ("auth", None)


async def test_anthropics_models_come_from_every_page_without_the_retired():
    first = {
        "id": "a",
        "display_name": "A",
        "max_input_tokens": 9,
        "retires_at": "2027-02-01T00:00Z",
    }
    pages = {
        "/v1/models?limit=1000": {"data": [first], "has_more": True, "last_id": "a"},
        "/v1/models?limit=1000&after_id=a": {
            "data": [{"id": "b"}, {"id": "c", "lifecycle": "retired"}]
        },
    }
    found = await paged(pages, protocol="anthropic").models()
    assert found == [ModelInfo("a", "A", 9, None, date(2027, 2, 1)), ModelInfo("b", "b")]


async def test_geminis_models_come_from_every_page():
    pages = {
        "/v1/models?pageSize=1000": {"models": [{"name": "models/a"}], "nextPageToken": "x+/="},
        "/v1/models?pageSize=1000&pageToken=x%2B%2F%3D": {
            "models": [{"name": "models/b", "outputTokenLimit": 8}]
        },
    }
    found = await paged(pages, protocol="gemini").models()
    assert found == [ModelInfo("a", "a"), ModelInfo("b", "b", max_output_tokens=8)]


@pytest.mark.parametrize(
    ("preset", "path", "field"),
    [("google", "/v1/voices", "voices"), ("mistral", "/v2/audio/voices", "data")],
)
async def test_voices_come_from_every_page(preset, path, field):
    pages = {
        path: {field: [{"id": "a", "name": "Ana", "description": "Warm"}], "next_page_token": "t"},
        f"{path}?page_token=t": {field: [{"id": "b"}], "next_page_token": None},
    }
    assert await paged(pages, preset=preset).voices() == [
        Voice("a", "Ana", "Warm"),
        Voice("b", "b"),
    ]


async def test_openais_voices_need_no_request_and_anthropic_has_none():
    assert len(await paged({}, preset="openai").voices()) == 13
    with pytest.raises(UnsupportedFeatureError, match="voice"):
        await paged({}, preset="anthropic").voices()


@pytest.mark.parametrize(
    ("body", "ids"), [({"data": None}, []), ([{"id": "a"}, 7, "b"], ["a", "b"])]
)
async def test_odd_lists_are_read(body, ids):
    assert [model.id for model in await paged({"/v1/models": body}).models()] == ids


async def test_a_list_that_never_ends_or_never_comes_is_given_up(monkeypatch):
    def endless(request):
        last = httpx.URL(request.url).params.get("after_id", "") + "a"
        return json_response({"data": [{"id": last}], "has_more": True, "last_id": last})

    with pytest.raises(ProviderError, match="over 200 pages"):
        await client_for(FunctionTransport(endless)).models()
    monkeypatch.setattr(listing, "_LISTING_SECONDS", 0.01)
    with pytest.raises(ProviderError, match="did not come") as caught:
        await client_for(FunctionTransport(lambda request: asyncio.Event().wait())).models()
    assert caught.value.kind == "timeout"
