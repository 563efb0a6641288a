"""A real model server, over each of its three protocols, through the public library."""

import json

import pytest

from atlas_core import Atlas, Settings, errors
from atlas_core.messages import JsonFormat, Message, ToolCall, ToolSpec
from tests.support.llama import LLAMA_PROTOCOLS

QUESTION = "What is the capital of France?"
each_protocol = pytest.mark.parametrize("protocol", LLAMA_PROTOCOLS)


def atlas_on(server, protocol):
    return Atlas(Settings.from_dict({"providers": {"lab": server.table(protocol)}}))


@each_protocol
def test_it_answers_whole_and_streamed_and_lists_its_model(llama, protocol):
    with atlas_on(llama, protocol) as atlas:
        whole = atlas.text("lab/smol", QUESTION, max_output_tokens=16, temperature=0)
        with atlas.stream("lab/smol", QUESTION, max_output_tokens=16, temperature=0) as stream:
            assert "".join(stream) == stream.reply.text
        assert [model.id for model in atlas.provider("lab").models()] == ["smol"]
    for reply in (whole, stream.reply):
        assert "Paris" in reply.text
        assert (reply.cost, reply.usage.estimated) == (0, False)
    assert whole.usage.input_tokens == stream.reply.usage.input_tokens


def test_a_call_straight_after_a_stream_needs_one_attempt(llama):
    with atlas_on(llama, "openai_chat") as atlas:
        for _ in range(10):
            with atlas.stream("lab/smol", QUESTION, max_output_tokens=1, temperature=0) as stream:
                assert list(stream)
                assert len(stream.reply.attempts) == 1


@each_protocol
def test_an_answer_cut_by_the_limit_is_marked(llama, protocol):
    with atlas_on(llama, protocol) as atlas:
        assert atlas.text("lab/smol", QUESTION, max_output_tokens=2, temperature=0).truncated
        with atlas.stream("lab/smol", QUESTION, max_output_tokens=2, temperature=0) as stream:
            assert list(stream)
            assert stream.reply.truncated


@each_protocol
def test_it_takes_a_history_that_another_model_wrote(llama, protocol):
    history = [
        Message("system", "Be brief."),
        Message("user", "Hello"),
        Message("assistant", "Let me look.", tool_calls=(ToolCall("a.b:0", "look", {"at": 1}),)),
        Message("tool", "Nothing.", tool_call_id="a.b:0"),
        Message("assistant", "I saw nothing."),
        Message("user", QUESTION),
    ]
    tools = [ToolSpec("look", "Looks.", {"type": "object", "properties": {}})]
    with atlas_on(llama, protocol) as atlas:
        assert atlas.text("lab/smol", history, tools=tools, max_output_tokens=8, temperature=0).text


def test_it_keeps_to_a_schema(llama):
    schema = {"type": "object", "properties": {"city": {"enum": ["Paris"]}}, "required": ["city"]}
    wanted = JsonFormat(schema | {"additionalProperties": False})
    with atlas_on(llama, "openai_chat") as atlas:
        reply = atlas.text("lab/smol", QUESTION, json_format=wanted, temperature=0)
    assert json.loads(reply.text) == {"city": "Paris"}


@each_protocol
def test_a_wrong_key_is_an_authentication_error(llama, protocol, monkeypatch):
    monkeypatch.setenv("LLAMA_API_KEY", "not-the-key")
    with atlas_on(llama, protocol) as atlas, pytest.raises(errors.AuthenticationError) as caught:
        atlas.text("lab/smol", QUESTION)
    assert (caught.value.status_code, caught.value.provider_message) == (401, "Invalid API Key")


@each_protocol
def test_a_long_prompt_is_a_context_overflow(llama, protocol):
    with atlas_on(llama, protocol) as atlas:
        with pytest.raises(errors.ContextOverflowError):
            atlas.text("lab/smol", "word " * 1000)
        with (
            pytest.raises(errors.ContextOverflowError),
            atlas.stream("lab/smol", "word " * 1000) as s,
        ):
            list(s)


@each_protocol
def test_killing_it_in_mid_answer_raises_and_passes_no_fragment(own_llama, protocol):
    prompt = "Write a long story about a dragon."
    with (
        atlas_on(own_llama, protocol) as atlas,
        pytest.raises(errors.StreamInterruptedError),
        atlas.stream("lab/smol", prompt, max_output_tokens=400, temperature=0) as stream,
    ):
        for _ in stream:
            own_llama.kill()
