import asyncio
import base64
import json
import socket
import struct

import pytest

from atlas_core import AsyncAtlas, Settings
from atlas_core.errors import ProviderConnectionError, RateLimitError
from atlas_core.providers.client import ProviderClient
from atlas_core.providers.endpoint import resolve
from atlas_core.providers.scripted import Say
from atlas_core.providers.transport import NetworkTransport
from atlas_core.settings.providers import ProviderSettings
from tests.providers.wires import GREETING, GREETINGS, HELLO, Heard, chat, client_for, frames
from tests.support.provider import PROTOCOLS
from tests.support.transport import FunctionTransport, StreamedResponse


class Listener:
    """A bare HTTP server that answers chats, or tunnels, and sees every connection."""

    def __init__(self, body, chunked, ends):
        self.heads, self.writers = [], []
        #: Is given a connection on which a second request came, in place of an answer.
        self.on_reuse = None
        #: The status line and any headers of each answer.
        self.start = b"HTTP/1.1 200 OK\r\n"
        self.body, self._chunked, self._ends = body.encode(), chunked, ends

    async def serve(self, reader, writer):
        self.writers.append(writer)
        used = False
        try:
            while head := (await reader.readuntil(b"\r\n\r\n")).decode():
                self.heads.append(head)
                if head.startswith("CONNECT"):
                    return await self._tunnel(head, reader, writer)
                length = head.lower().partition("content-length:")[2].split()
                await reader.readexactly(int(length[0]) if length else 0)
                if used and self.on_reuse:
                    self.on_reuse(writer)
                elif self.body:
                    used = True
                    await self._answer(writer)
                else:
                    writer.close()
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def _answer(self, writer):
        writer.write(self.start)
        writer.write(b"set-cookie: a=b\r\ntransfer-encoding: chunked\r\n\r\n")
        writer.write(b"%x\r\n%s\r\n" % (len(self.body), self.body))
        if self._chunked:
            for _ in range(10):  # The client reads the rest before the body's end is sent.
                await asyncio.sleep(0)
        if self._ends:
            writer.write(b"0\r\n\r\n")

    async def _tunnel(self, head, reader, writer):
        port = int(head.split()[1].rpartition(":")[2])
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        self.writers.append(far_writer)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")

        async def copy(source, sink):
            while data := await source.read(65536):
                sink.write(data)
            sink.close()

        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))


@pytest.fixture
async def listen():
    started = []

    async def start(body=None, *, tls=None, chunked=False, ends=True):
        listener = Listener(json.dumps(chat()) if body is None else body, chunked, ends)
        server = await asyncio.start_server(listener.serve, "127.0.0.1", 0, ssl=tls)
        listener.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        listener.url = f"{'https' if tls else 'http'}://{listener.address}/v1"
        started.append((server, listener))
        return listener

    yield start
    for server, listener in started:
        server.close()
        for writer in listener.writers:
            writer.transport.abort()
    await asyncio.sleep(0)


async def ask(transport, url, timeout=30):
    answer = await client_for(transport, url).complete("m", HELLO, connect_timeout=timeout)
    return answer.message.text


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
async def test_a_proxy_from_the_environment_is_used(transport, listen, monkeypatch, variable):
    origin, proxy = await listen(), await listen()
    monkeypatch.setenv(variable, f"http://ana:secret@{proxy.address}")
    await ask(transport, origin.url)
    assert proxy.heads[0].startswith(f"POST {origin.url}/chat/completions ")
    assert base64.b64encode(b"ana:secret").decode() in proxy.heads[0]
    assert origin.heads == []


async def test_no_proxy_exempts_a_host(transport, listen, monkeypatch):
    origin, proxy = await listen(), await listen()
    monkeypatch.setenv("HTTP_PROXY", proxy.address)
    monkeypatch.setenv("NO_PROXY", "example.invalid, 127.0.0.1")
    await ask(transport, origin.url)
    assert (len(origin.heads), proxy.heads) == (1, [])


async def test_https_is_tunnelled_so_the_proxy_sees_no_key(
    transport, listen, tls, tmp_path, monkeypatch
):
    origin, proxy = await listen(tls=tls), await listen()
    monkeypatch.setenv("HTTPS_PROXY", proxy.address)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    assert await ask(transport, origin.url) == "Hi"
    assert proxy.heads[0].startswith(f"CONNECT {origin.address} ")
    assert "Bearer" not in proxy.heads[0]


async def test_a_folder_of_authorities_is_trusted(transport, listen, tls, tmp_path, monkeypatch):
    (tmp_path / "authority.pem").rename(tmp_path / "187ecc38.0")  # OpenSSL's hash of CN=atlas.
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    assert await ask(transport, (await listen(tls=tls)).url) == "Hi"


async def test_an_untrusted_certificate_is_refused(transport, listen, tls):
    origin = await listen(tls=tls)
    with pytest.raises(ProviderConnectionError, match="certificate"):
        await ask(transport, origin.url)
    assert origin.heads == []


async def test_unreadable_authorities_matter_only_for_https(transport, listen, tls, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "no-such-file.pem")
    assert await ask(transport, (await listen()).url) == "Hi"
    with pytest.raises(ProviderConnectionError, match="SSL_CERT_FILE"):
        await ask(transport, (await listen(tls=tls)).url)


async def test_a_socks_proxy_is_refused_rather_than_passed_by(transport, listen, monkeypatch):
    origin, proxy = await listen(), await listen()
    monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
    with pytest.raises(ProviderConnectionError, match="socks5"):
        await ask(transport, origin.url)
    assert origin.heads == []


async def test_a_connect_timeout_is_a_connection_error(transport, listen):
    silent = await listen()  # It waits for HTTP, so a TLS handshake never ends.
    with pytest.raises(ProviderConnectionError, match=r"within 0\.05 s") as raised:
        await ask(transport, f"https://{silent.address}/v1", timeout=0.05)
    assert raised.value.code is None


async def test_neither_cookies_nor_netrc_are_sent(transport, listen, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login ana password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    origin = await listen()
    endpoint = resolve("p", ProviderSettings(base_url=origin.url), {}, {})
    for _ in range(2):
        await ProviderClient(endpoint, transport).complete("m", HELLO, connect_timeout=30)
    assert not any(word in origin.heads[1].lower() for word in ("cookie", "authorization"))


async def test_headers_are_read_in_any_case_and_with_any_bytes(transport, listen):
    origin = await listen()
    client = client_for(transport, origin.url)
    headers = b"X-Request-ID: r\xff\xc3\xa9\r\nX-RateLimit-Remaining-Requests: 7\r\n"
    origin.start += headers
    answer = await client.complete("m", HELLO, connect_timeout=30)
    assert (answer.provider_request_id, answer.rate_limits.requests.remaining) == ("r\ufffdé", 7)

    origin.start = b"HTTP/1.1 429 Too Many Requests\r\nRETRY-AFTER: 3\r\n" + headers
    with pytest.raises(RateLimitError) as raised:
        await client.complete("m", HELLO, connect_timeout=30)
    assert (raised.value.provider_request_id, raised.value.retry_after) == ("r\ufffdé", 3)
    assert raised.value.raw_response.headers["x-request-id"] == "r\ufffdé"


async def test_a_dropped_request_is_not_sent_again(transport, listen):
    origin = await listen("")
    for call in (lambda: ask(transport, origin.url), client_for(transport, origin.url).models):
        with pytest.raises(ProviderConnectionError) as raised:
            await call()
        assert raised.value.code == "cut"
    assert len(origin.heads) == 2


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_finished_streams_connection_is_used_again(transport, listen, protocol):
    origin = await listen(frames(*GREETINGS[protocol], "[DONE]"), chunked=True)
    client = client_for(transport, origin.url, protocol=protocol)
    for _ in range(3):
        await client.stream("m", HELLO, Heard(), connect_timeout=30)
    assert len(origin.writers) == 1


async def test_a_server_that_hangs_up_just_after_each_stream_fails_no_call(transport, listen):
    """llama.cpp does so, unannounced."""
    origin = await listen(frames(*GREETINGS["openai_chat"], "[DONE]"), chunked=True)
    origin.on_reuse = lambda writer: writer.close()
    client = client_for(transport, origin.url)
    for _ in range(3):
        answer = await client.stream("m", HELLO, Heard(), connect_timeout=30)
        assert answer.message.text == GREETING
    assert len(origin.writers) == 3


def reset(writer):
    no_linger = struct.pack("ii", 1, 0)
    writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, no_linger)
    writer.transport.abort()


async def test_a_pool_of_stale_connections_costs_no_attempt(listen):
    origin = await listen()
    origin.on_reuse = reset
    settings = Settings(providers={"p": {"base_url": origin.url}})
    async with AsyncAtlas(settings) as atlas:
        for burst in (8, 8, 8, 1, 1):
            replies = await asyncio.gather(*(atlas.text("p/m", "Hi") for _ in range(burst)))
            assert [(reply.text, len(reply.attempts)) for reply in replies] == [("Hi", 1)] * burst
    assert len(origin.writers) == 26
    assert len(origin.heads) >= 26 + 8


async def test_a_stale_connection_is_replaced_by_a_new_one_only_once(transport, listen):
    origin = await listen()
    await asyncio.gather(*(ask(transport, origin.url) for _ in range(8)))
    origin.on_reuse, origin.body = reset, b""
    with pytest.raises(ProviderConnectionError) as raised:
        await ask(transport, origin.url)
    assert (raised.value.code, len(origin.heads), len(origin.writers)) == ("cut", 10, 9)


async def test_a_late_reset_is_not_taken_for_a_stale_connection(transport, listen):
    """The provider has been working on the request, and may bill for it."""
    origin = await listen()
    await ask(transport, origin.url)
    origin.on_reuse = lambda writer: asyncio.get_running_loop().call_later(1.2, reset, writer)
    with pytest.raises(ProviderConnectionError) as raised:
        await ask(transport, origin.url)
    assert (raised.value.code, len(origin.heads)) == ("cut", 2)


async def test_a_refused_connection_is_not_a_cut(transport):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        with pytest.raises(ProviderConnectionError) as raised:
            await ask(transport, f"http://127.0.0.1:{bound.getsockname()[1]}/v1")
    assert raised.value.code is None
    assert "Cannot connect to host 127.0.0.1" in raised.value.provider_message
    # aiohttp's own errors can hold the request, with its key.
    assert raised.value.__cause__ is raised.value.__context__ is None


async def test_a_server_that_lingers_after_its_answer_is_not_waited_for(transport, listen):
    origin = await listen(frames(*GREETINGS["openai_chat"], "[DONE]"), ends=False)
    answer = await client_for(transport, origin.url).stream("m", HELLO, Heard(), connect_timeout=30)
    assert answer.message.text == GREETING


async def test_keep_alives_after_the_finish_marker_do_not_hold_the_answer_back():
    async def body():
        yield frames(*GREETINGS["openai_chat"]).encode()
        while True:
            await asyncio.sleep(0.01)
            yield b": waiting\n\n"

    transport = FunctionTransport(lambda _: StreamedResponse(200, {}, body()))
    async with asyncio.timeout(60):
        answer = await client_for(transport).stream("m", HELLO, Heard(), connect_timeout=30)
    assert answer.message.text == GREETING


async def test_cancelling_closes_the_connection(connect):
    server, client = connect(Say("Half", then="hang"))
    call = asyncio.create_task(client.stream("model", HELLO, Heard(), connect_timeout=30))
    await asyncio.to_thread(server.wait_for, requests=1)
    call.cancel()
    await asyncio.to_thread(server.wait_for, disconnects=1)
    assert call.cancelled()


async def test_concurrent_calls_do_not_queue(connect):
    everyone = asyncio.Barrier(250)

    async def once_all_have_come(received):
        await everyone.wait()
        return "Hi"

    _, client = connect(once_all_have_come)
    calls = [client.complete("model", HELLO, connect_timeout=60) for _ in range(everyone.parties)]
    assert {answer.message.text for answer in await asyncio.gather(*calls)} == {"Hi"}


@pytest.mark.filterwarnings("error")
def test_one_transport_serves_one_loop_after_another(serve_provider):
    server, transport = serve_provider("Hi", models=("m",)), NetworkTransport()
    assert [asyncio.run(ask(transport, server.base_url)) for _ in range(2)] == ["Hi", "Hi"]


async def test_the_sandboxs_address_never_reaches_the_network(transport):
    client = ProviderClient(resolve("sandbox", ProviderSettings(), {}, {}), transport)
    with pytest.raises(ProviderConnectionError, match="not a network address"):
        await client.complete("primary", HELLO, connect_timeout=30)
