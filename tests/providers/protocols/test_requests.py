"""Every option of a request is sent, translated, refused by name, or named as left out."""

import json
from dataclasses import fields, replace

import pytest

from atlas_core.errors import UnsupportedFeatureError
from atlas_core.messages import Image, JsonFormat, Message, Request, ToolSpec
from atlas_core.providers.presets import PRESETS
from atlas_core.providers.protocols.anthropic.schema import closed_schema
from tests.providers.wires import HELLO
from tests.support.provider import PROTOCOLS

SCHEMA = {"type": "object", "properties": {"town": {"type": "string"}}, "required": ["town"]}
WITH_TOOL = replace(HELLO, tools=(ToolSpec("look", "Looks.", {"type": "object"}),))
OPTIONS = {
    "tool_choice": "required",
    "parallel_tool_calls": False,
    "json_format": JsonFormat(SCHEMA),
    "max_output_tokens": 77,
    "temperature": 0.0,
    "top_p": 0.5,
    "stop": ("END",),
    "seed": 0,
    "presence_penalty": 0.5,
    "frequency_penalty": 0.5,
    "reasoning_effort": "low",
}
SERVERS = [{"protocol": protocol} for protocol in PROTOCOLS] + [
    {"protocol": preset.protocol, "preset": name}
    | ({"region": "us-east-1"} if name == "bedrock" else {})
    for name, preset in PRESETS.items()
    if name != "sandbox"
]


@pytest.fixture
def sent(connect):
    async def send(request, **options):
        server, client = connect("Hi", **options)
        client.check("model", request)
        await client.complete("model", request, connect_timeout=30)
        return server.requests[0].json

    return send


@pytest.mark.parametrize("settings", SERVERS, ids=lambda each: "-".join(each.values()))
async def test_no_option_is_dropped_silently(connect, settings):
    assert OPTIONS.keys() == {each.name for each in fields(Request)} - {
        "messages",
        "tools",
        "extra_body",
        "omit",
        "cache_prompt",  # Atlas's own wish, and no caller's option.
        "native",
    }
    server, client = connect("Hi", **settings)
    await client.complete("model", WITH_TOOL, connect_timeout=30)
    for option, value in OPTIONS.items():
        request = replace(WITH_TOOL, **{option: value})
        try:
            client.check("model", request)
        except UnsupportedFeatureError as error:
            assert (error.feature, option in str(error)) == (option, True)
        else:
            answer = await client.complete("model", request, connect_timeout=30)
            is_sent = server.requests[-1].json != server.requests[0].json
            assert answer.dropped == (() if is_sent else (option,))


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_value_that_changes_nothing_is_never_refused(sent, protocol):
    neutral = replace(WITH_TOOL, presence_penalty=0.0, parallel_tool_calls=True, tool_choice="auto")
    assert await sent(neutral, protocol=protocol)


@pytest.mark.parametrize(
    ("protocol", "field", "expected"),
    [
        ("openai_chat", "tool_choice", {"type": "function", "function": {"name": "look"}}),
        ("openai_responses", "tool_choice", {"type": "function", "name": "look"}),
        ("anthropic", "tool_choice", {"type": "tool", "name": "look"}),
        (
            "gemini",
            "toolConfig",
            {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["look"]}},
        ),
    ],
)
async def test_a_named_tool_is_demanded_in_each_protocols_words(sent, protocol, field, expected):
    body = await sent(replace(WITH_TOOL, tool_choice="look"), protocol=protocol)
    assert body[field] == expected


@pytest.mark.parametrize(
    ("preset", "name"),
    [
        ("azure", "max_completion_tokens"),
        ("xai", "max_completion_tokens"),
        ("deepseek", "max_tokens"),
        ("ollama", "max_tokens"),
    ],
)
async def test_the_output_limit_has_the_name_that_the_server_knows(sent, preset, name):
    assert (await sent(HELLO, preset=preset)).keys() == {"model", "messages", name}


async def test_llama_cpp_is_offered_only_the_tool_that_it_must_call(sent):
    tools = (*WITH_TOOL.tools, ToolSpec("other", "", {}))
    body = await sent(replace(HELLO, tools=tools, tool_choice="other"), preset="llamacpp")
    assert [tool["function"]["name"] for tool in body["tools"]] == ["other"]
    assert body["tool_choice"] == "required"


async def test_nothing_is_stored_at_openai(sent):
    assert (await sent(HELLO, protocol="openai_responses", preset="openai"))["store"] is False


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_images_go_as_data_or_as_an_address(connect, protocol):
    images = (Image(b"\x89PNG", "image/png"), Image(url="https://example.invalid/a.png"))
    server, client = connect("Hi", protocol=protocol)
    request = replace(HELLO, messages=(Message("user", "What is this?", images),))
    await client.complete("model", request, connect_timeout=30)
    received = server.requests[0].messages[0]
    assert (received.text, received.images) == ("What is this?", images)


@pytest.mark.parametrize("settings", SERVERS, ids=lambda each: "-".join(each.values()))
async def test_the_schema_reaches_the_model_with_or_without_structured_output(sent, settings):
    for request in (HELLO, WITH_TOOL):
        body = await sent(replace(request, json_format=JsonFormat(SCHEMA)), **settings)
        assert "town" in json.dumps(body)


async def test_json_mode_gets_the_word_that_it_insists_on(sent):
    body = await sent(replace(HELLO, json_format=JsonFormat(SCHEMA)), preset="deepseek")
    assert body["response_format"] == {"type": "json_object"}
    assert "JSON" in body["messages"][0]["content"]


async def test_a_models_name_cannot_change_geminis_path(connect):
    server, client = connect("Hi", protocol="gemini")
    server.models = ("../files?x#",)
    await client.complete("../files?x#", HELLO, connect_timeout=30)
    assert server.requests[0].url.raw_path == b"/v1beta/models/..%2Ffiles%3Fx%23:generateContent"


def test_a_schema_is_closed_for_anthropic_and_its_bounds_are_described():
    schema = {
        "type": "object",
        "properties": {"age": {"oneOf": [{"$ref": "#/$defs/Age"}, {"type": "null"}]}},
        "$defs": {"Age": {"type": "integer", "minimum": 0}},
    }
    age = {"anyOf": [{"type": "integer", "description": '{"minimum":0}'}, {"type": "null"}]}
    expected = {"type": "object", "properties": {"age": age}, "additionalProperties": False}
    assert closed_schema(schema) == expected


@pytest.mark.parametrize(
    "schema", [{"type": "object"}, {"type": "array", "items": {"$ref": "#"}}, {"title": "Any"}]
)
async def test_a_schema_that_anthropic_cannot_enforce_is_put_in_words(sent, schema):
    request = replace(HELLO, json_format=JsonFormat(schema))
    body = await sent(request, protocol="anthropic", preset="anthropic")
    assert "output_config" not in body
    assert json.dumps(schema, separators=(",", ":")) in body["system"]
