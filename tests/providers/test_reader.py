"""Framing: what is a whole answer, however its bytes arrive."""

import gzip
import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_core.common.limits import MIB, REPLY_BYTES, STREAM_EVENT_BYTES
from atlas_core.errors import ProviderError
from atlas_core.providers.http import HttpResponse
from atlas_core.providers.protocols.registry import protocol_named
from atlas_core.providers.reader import AnswerReader
from atlas_core.providers.scripted import Raw
from atlas_core.providers.sse import EventParser
from tests.providers.wires import (
    GREETING,
    GREETINGS,
    HELLO,
    WHOLE_GREETINGS,
    Heard,
    call_piece,
    chunk,
    client_for,
    document,
    frames,
    stream,
)
from tests.support.provider import PROTOCOLS
from tests.support.transport import FunctionTransport

LINES = st.text(st.characters(exclude_characters="\r\n", exclude_categories=["Cs"]), max_size=8)
ENDINGS = st.sampled_from(["\n", "\r\n", "\r"])
CUTS = st.lists(st.integers(0, 700), max_size=30)


def split(data, cuts):
    edges = [0, *sorted(cut % (len(data) + 1) for cut in cuts), len(data)]
    return [data[start:end] for start, end in pairwise(edges)]


def parse(chunks):
    parser = EventParser()
    return [event for piece in chunks for event in parser.feed(piece)] + list(parser.flush())


@given(st.lists(st.lists(LINES, min_size=1, max_size=3), max_size=5), ENDINGS, CUTS)
def test_events_survive_any_split_and_line_ending(events, ending, cuts):
    text = "".join(
        ": note\nevent: e\n" + "".join(f"data: {line}\n" for line in lines) + "\n"
        for lines in events
    )
    found = parse(split(text.replace("\n", ending).encode(), cuts))
    assert found == [(b"e", "\n".join(lines).encode()) for lines in events]


@given(
    st.lists(st.sampled_from([b"\r", b"\n", b"data:", b"event:", b":", b" ", b"{", b"\xff"])), CUTS
)
def test_any_bytes_parse_alike_however_they_are_split(tokens, cuts):
    data = b"".join(tokens)
    assert parse(split(data, cuts)) == parse([data])


@pytest.mark.parametrize("protocol", PROTOCOLS)
@given(
    st.sampled_from(["", "\ufeff", "\n\n", ": hi\n\n", "x-new: 1\n"]), ENDINGS, st.booleans(), CUTS
)
def test_an_answer_survives_any_framing_and_split(protocol, opening, ending, closed, cuts):
    events = (json.dumps(each, ensure_ascii=False) for each in GREETINGS[protocol])
    text = opening + frames(*events).replace(', "', ',\ndata: "', 1)
    data = (text if closed else text.rstrip()).replace("\n", ending).encode()
    heard = Heard()
    reader = AnswerReader(
        protocol_named(protocol).decoder("p/m", heard, HELLO), expects_events=True
    )
    for piece in split(data, cuts):
        reader.feed(piece)
    assert reader.finish(None, cut=False).message.text == "".join(heard.pieces) == GREETING


async def outcome(protocol, body, media_type="text/event-stream"):
    reply = HttpResponse(200, {"content-type": media_type}, body)
    client = client_for(FunctionTransport(lambda request: reply), protocol=protocol)
    try:
        return await client.stream("m", HELLO, Heard(), connect_timeout=1)
    except ProviderError as error:
        return error


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_stream_that_ends_at_any_earlier_byte_is_interrupted(protocol):
    data = frames(*GREETINGS[protocol]).rstrip().encode()
    assert {(await outcome(protocol, data[:end])).kind for end in range(len(data))} == {
        "stream_interrupted"
    }


def mutations(value):
    """`value` with each of its nodes in turn replaced by each of some odd ones."""
    yield from (None, True, -1, 1e300, "", "\ud800", [], [None], [[]], {}, {"type": []})
    if isinstance(value, dict):
        for key, child in value.items():
            yield from (value | {key: each} for each in mutations(child))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from ([*value[:index], each, *value[index + 1 :]] for each in mutations(child))


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_any_value_in_any_place_gives_a_storable_answer_or_a_typed_error(protocol):
    events = GREETINGS[protocol]
    if protocol == "openai_chat":
        events = [call_piece("{}", "f", id="a", index=0), *events]
    bodies = [json.dumps(each) for each in mutations(WHOLE_GREETINGS[protocol])]
    bodies += [frames(*each) for each in mutations(events) if isinstance(each, list)]
    for body in bodies:
        found = await outcome(protocol, body.encode(errors="surrogatepass"))
        if isinstance(found, ProviderError):
            kept = [str(found), found.code, found.response_body]
        else:
            kept = [
                found.message.text,
                [(c.id, c.name, c.arguments) for c in found.message.tool_calls],
            ]
        assert json.dumps(kept, ensure_ascii=False).encode()


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_server_may_stream_unasked_or_decline_to(read, protocol):
    whole = await read(document(WHOLE_GREETINGS[protocol]), protocol, streamed=True)
    streamed = await read(stream(*GREETINGS[protocol]), protocol, streamed=False)
    assert whole.message.text == streamed.message.text == GREETING


async def test_geminis_stream_may_come_as_one_list(read):
    assert (await read(document(GREETINGS["gemini"]), "gemini")).message.text == GREETING
    assert (await read(document(GREETINGS["gemini"][:1]), "gemini")).kind == "stream_interrupted"


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("streamed", [False, True])
async def test_a_success_that_is_no_answer_is_malformed(read, protocol, streamed):
    for body in ("", "{}", "null", "[]", '{"choices": [', b"\xff\x00", "<title>Sign in</title>"):
        found = await read(document(body), protocol, streamed=streamed)
        assert found.kind == "malformed_response"
    assert "Sign in" in found.provider_message


async def test_a_document_may_follow_a_byte_order_mark_and_blank_lines(read):
    body = "\ufeff\n \n" + json.dumps(WHOLE_GREETINGS["openai_chat"])
    assert (await read(document(body))).message.text == GREETING


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (stream(chunk("The total is 4"), "[DONE]"), "stream_interrupted"),
        (stream(chunk("The total is 4"), cut=True), "stream_interrupted"),
        (stream(chunk("A"), '{"choi', chunk("C", "stop"), "[DONE]"), "malformed_response"),
        (stream(chunk("A"), {"detail": "The engine is overloaded"}), "overloaded"),
        (stream(raw=frames(chunk("A")) + "event: error\ndata: Boom\n\n"), "server"),
        (stream(raw='error: {"code": 503, "message": "Wait"}\n\ndata: [DONE]\n\n'), "overloaded"),
    ],
)
async def test_a_fragment_never_passes_as_an_answer(read, reply, kind):
    assert (await read(reply)).kind == kind


@pytest.mark.parametrize("cut", [False, True])
async def test_an_answer_with_its_finish_reason_needs_no_done(read, cut):
    reply = stream("", "ping", *GREETINGS["openai_chat"], cut=cut)
    assert (await read(reply)).message.text == GREETING


async def test_a_body_cut_short_is_a_lost_connection_that_may_have_been_billed(read):
    found = await read(Raw(200, '{"choices"', headers={"content-type": "text/json"}, cut=True))
    assert (found.kind, found.code) == ("connection", "cut")
    assert (found.status_code, found.response_body, found.raw_response) == (None, None, None)


async def test_an_emoji_split_between_events_is_joined_and_a_lone_half_replaced(read):
    reply = stream(chunk("a\ud83d"), chunk("\udc4bb\udc00"), chunk(reason="stop"))
    assert (await read(reply)).message.text == "a👋b\ufffd"


async def test_an_endless_event_is_refused(read):
    found = await read(stream(raw="data: " + "x" * STREAM_EVENT_BYTES))
    assert (found.kind, "16 MiB" in found.provider_message) == ("malformed_response", True)


async def test_the_limit_on_a_reply_counts_it_decompressed(read):
    packed = gzip.compress(b" " * MIB) * (REPLY_BYTES // MIB + 1)
    found = await read(document(packed, content_encoding="gzip"))
    assert (found.kind, "128 MiB" in found.provider_message) == ("malformed_response", True)


async def test_a_compressed_reply_is_read_and_a_corrupt_one_is_a_typed_error(read):
    packed = gzip.compress(json.dumps(WHOLE_GREETINGS["openai_chat"]).encode())
    assert (await read(document(packed, content_encoding="gzip"))).message.text == GREETING
    found = await read(document(b"not gzip", content_encoding="gzip"))
    assert found.kind in ("malformed_response", "connection")
