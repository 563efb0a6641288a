from typing import get_type_hints

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat.completion_create_params import CompletionCreateParamsBase

from atlas_core.calls.prompts import to_messages
from atlas_core.errors import InvalidRequestError
from atlas_core.gateway.embeddings import read_embedding
from atlas_core.messages import Message, ToolCall
from atlas_core.providers.protocols.anthropic.read import MessagesReader
from atlas_core.providers.protocols.openai_chat.read import ChatReader
from atlas_core.providers.protocols.openai_responses.read import ResponsesReader

USER = {"role": "user", "content": "Hello"}
HELLO = {"model": "default", "messages": [USER]}
IMAGE = {"url": "https://pictures.invalid/cat.png"}


def read_chat(body):
    return ChatReader(body).read()


def user_part(part):
    return {"messages": [{"role": "user", "content": [part]}]}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"model": None}, "model"),
        ({"model": 7}, "model"),
        ({"messages": []}, "messages"),
        ({"messages": "Hello"}, "messages"),
        ({"n": 0}, "n"),
        ({"temperature": 3}, "temperature"),
        ({"temperature": True}, "temperature"),
        ({"max_tokens": 1.5}, "max_tokens"),
        ({"max_tokens": 5, "max_completion_tokens": 6}, "max_tokens"),
        ({"stream": "yes"}, "stream"),
        ({"stop": [1]}, "stop"),
        ({"stream_options": {"include_usage": 1}}, "stream_options.include_usage"),
        ({"tools": [{"type": "custom", "custom": {}}]}, "tools[0].custom.name"),
        ({"tools": [{"type": "function", "function": {}}]}, "tools[0].function.name"),
        ({"tool_choice": "weather"}, "tool_choice"),
        ({"response_format": {"type": "json_schema"}}, "response_format.json_schema"),
        ({"messages": [USER | {"cache_control": {"ttl": 1}}]}, "messages[0].cache_control.ttl"),
        ({"messages": [USER | {"tool_calls": [1]}]}, "messages[0].tool_calls"),
        ({"messages": [USER | {"name": ["ana"]}]}, "messages[0].name"),
        (user_part({"type": "input_audio"}), "messages[0].content[0].input_audio"),
        (
            user_part({"type": "image_url", "image_url": IMAGE | {"detail": "sharp"}}),
            "messages[0].content[0].image_url.detail",
        ),
    ],
)
def test_bad_input_is_refused_by_name(fields, named):
    with pytest.raises(InvalidRequestError) as refused:
        read_chat(HELLO | fields)

    assert refused.value.code == named
    assert named in str(refused.value)


@pytest.mark.parametrize("name", sorted(get_type_hints(CompletionCreateParamsBase)))
@pytest.mark.parametrize("value", [True, 3, "low", ["a"], {"a": 1}])
def test_no_parameter_of_the_official_client_is_dropped(name, value):
    try:
        asked = read_chat(HELLO | {name: value})
    except InvalidRequestError as error:
        assert error.code.startswith(name)
    else:
        native = asked.request.native
        assert (
            asked != read_chat(HELLO)
            or name in (*native.hints, *native.required)
            or name == "stream_options"
        )
        assert native.body[name] == value


def test_nulls_and_defaults_ask_for_nothing():
    idle = {"n": 1, "logprobs": False, "audio": None, "presence_penalty": 0, "tools": []}

    asked = read_chat(HELLO | idle | {"response_format": {"type": "text"}})

    assert asked == read_chat(HELLO)
    assert (asked.request.native.hints, asked.request.native.required) == ({}, ())


def test_a_participants_name_opens_its_text():
    asked = read_chat(HELLO | {"messages": [USER | {"name": "ana"}]})

    assert asked.request.messages[0].text == "ana: Hello"


def test_a_formats_description_moves_into_its_schema():
    details = {"name": "city", "description": "A city.", "schema": {"type": "object"}}

    asked = read_chat(HELLO | {"response_format": {"type": "json_schema", "json_schema": details}})

    assert asked.request.json_format.schema == {"type": "object", "description": "A city."}


@pytest.mark.parametrize(
    "fields", [{"input": [[1, ""]]}, {"encoding_format": "int8"}, {"dimensions": 0}, {"task": "x"}]
)
def test_an_embedding_request_is_refused_by_name_too(fields):
    with pytest.raises(InvalidRequestError) as refused:
        read_embedding({"model": "default", "input": "a"} | fields)

    assert [refused.value.code] == list(fields)


WORDS = st.sampled_from(
    [
        "role",
        "user",
        "assistant",
        "tool",
        "content",
        "type",
        "text",
        "image_url",
        "url",
        "function",
        "name",
        "arguments",
        "id",
        "tool_calls",
        "tool_call_id",
        "parameters",
        "json_schema",
        "schema",
        "description",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=8,
)


@given(
    st.sampled_from(["user", "assistant", "tool"]),
    st.dictionaries(WORDS, VALUES, max_size=3),
    st.dictionaries(st.sampled_from(["tools", "tool_choice", "response_format"]), VALUES),
)
def test_any_json_is_read_or_refused_by_name(role, message, options):
    try:
        asked = read_chat(HELLO | {"messages": [USER | {"role": role} | message]} | options)
    except InvalidRequestError as error:
        assert error.code in str(error)
    else:
        assert isinstance(asked.request.messages[0].text, str)


def chat_turns(call_id, name):
    call = {"id": call_id, "function": {"name": name, "arguments": "{}"}}
    result = {"role": "tool", "tool_call_id": call_id, "content": "Done"}
    return [{"role": "assistant", "tool_calls": [call]}, result]


def messages_turns(call_id, name):
    call = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": "Done"}
    return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]


def responses_turns(call_id, name):
    call = {"type": "function_call", "call_id": call_id, "name": name, "arguments": "{}"}
    return [call, {"type": "function_call_output", "call_id": call_id, "output": "Done"}]


def library_turns(call_id, name):
    call = Message("assistant", tool_calls=[ToolCall(call_id, name, {})])
    return [call, Message("tool", "Done", tool_call_id=call_id)]


def read_by(reader, field):
    return lambda items: reader({"model": "default", field: items}).read().request.messages


@pytest.mark.parametrize(
    ("turns", "read"),
    [
        (chat_turns, read_by(ChatReader, "messages")),
        (messages_turns, read_by(MessagesReader, "messages")),
        (responses_turns, read_by(ResponsesReader, "input")),
        (chat_turns, to_messages),
        (library_turns, to_messages),
    ],
)
def test_a_tools_result_is_named_after_the_latest_call_with_its_id(turns, read):
    messages = read([*turns("1", "find"), *turns("2", "open"), *turns("1", "close")])

    assert [each.tool_name for each in messages if each.role == "tool"] == ["find", "open", "close"]


def test_a_result_that_answers_no_call_is_refused_by_name():
    with pytest.raises(InvalidRequestError, match=r"messages\[2\].tool_call_id answers no"):
        read_chat(HELLO | {"messages": [*chat_turns("1", "find"), chat_turns("2", "open")[1]]})
