import json
import traceback
from urllib.parse import quote

import pytest

from atlas_core.errors import ProviderError
from atlas_core.providers.scripted import Raw
from tests.providers.wires import HELLO, KEY, chat, document, stream
from tests.support.provider import PROTOCOLS

TELLTALE = "0123456789"


def everything_in(error):
    found = [repr(vars(error)), repr(error), error.user_message, *traceback.format_exception(error)]
    if (raw := error.raw_response) is not None:
        found += [
            raw.text,
            str(raw.headers.raw),
            str(raw.request.headers.raw),
            str(raw.request.url),
        ]
    while error := error.__cause__ or error.__context__:
        found += [repr(error), repr(vars(error))]
    return "\n".join(found)


def echo(text):
    return json.dumps({"error": {"message": f"Bad key {text}", "code": text, text: [text]}})


ECHOES = {
    "plain": echo(KEY),
    "slash escaped": echo(KEY).replace("/", "\\/"),
    "signs escaped": echo(KEY).replace("+", "\\u002B").replace("=", "\\u003d"),
    "json within json": echo(echo(KEY).replace("/", "\\/")),
    "in an address": echo(quote(KEY, safe="")),
    "in a page": f"<html><title>Denied: {KEY}</title></html>",
    "at the message's end": echo("x" * 3975 + KEY),
}


@pytest.mark.parametrize("body", ECHOES.values(), ids=ECHOES)
async def test_an_echoed_key_is_nowhere_in_the_error(read, body):
    for reply in (document(body, 401, x_request_id=KEY, x_echo=KEY), document(body), stream(body)):
        found = everything_in(await read(reply))
        assert "[redacted]" in found
        assert TELLTALE not in found


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_the_key_is_not_in_the_errors_request_nor_in_a_connection_errors_cause(
    connect, protocol
):
    server, client = connect(document({}, 500), protocol=protocol)
    for kind in ("server", "connection"):
        with pytest.raises(ProviderError) as caught:
            await client.complete("model", HELLO, connect_timeout=30)
        assert caught.value.kind == kind
        assert TELLTALE not in everything_in(caught.value) + repr(client.endpoint)
        server.stop()


@pytest.mark.parametrize(
    ("protocol", "preset", "header", "value"),
    [
        ("openai_chat", None, "authorization", f"Bearer {KEY}"),
        ("openai_responses", "openai", "authorization", f"Bearer {KEY}"),
        ("openai_chat", "azure", "api-key", KEY),
        ("anthropic", None, "x-api-key", KEY),
        ("gemini", None, "x-goog-api-key", KEY),
    ],
)
async def test_a_key_with_stray_space_is_sent_clean(connect, protocol, preset, header, value):
    server, client = connect("Hi", protocol=protocol, preset=preset, key=f" {KEY}\r\n")
    await client.complete("model", HELLO, connect_timeout=30)
    assert server.requests[0].headers[header] == value


@pytest.mark.parametrize("key", [f"{KEY}\nX-Other: 1", f"{KEY}…", f"\u200b{KEY}"])
async def test_an_unusable_key_is_refused_before_any_request(connect, key):
    server, client = connect(document(chat()), key=key)
    with pytest.raises(ProviderError, match="Copy it again") as caught:
        await client.complete("model", HELLO, connect_timeout=30)
    assert (caught.value.kind, server.count) == ("auth", 0)
    assert TELLTALE not in everything_in(caught.value)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
async def test_a_redirect_is_not_followed(read, serve_provider, status):
    elsewhere = serve_provider("Hi")
    address = f"{elsewhere.base_url}/chat/completions"
    found = await read(Raw(status, "", headers={"location": address}), streamed=False)
    assert address in found.provider_message
    assert (found.should_retry, elsewhere.count) == (False, 0)
