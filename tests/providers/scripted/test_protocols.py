"""The providers' own clients read what the scripted provider writes."""

import anthropic
import openai
import pytest
from google import genai

from atlas_core.messages import Usage
from atlas_core.providers.scripted import Call, Fail, Say

SAY = Say(
    "Let me look.",
    calls=[Call("weather", {"city": "Oslo"})],
    thinking="Hm",
    signature="c2ln",
    usage=Usage(100, 20, cached_tokens=60, reasoning_tokens=5),
)
HELLO = [{"role": "user", "content": "Hello"}]


def test_openai_reads_chat_completions(serve_provider):
    server = serve_provider(SAY)
    with openai.OpenAI(base_url=server.base_url, api_key="key") as client:
        whole = client.chat.completions.create(model="m", messages=HELLO)
        with client.chat.completions.stream(
            model="m", messages=HELLO, stream_options={"include_usage": True}
        ) as stream:
            streamed = stream.get_final_completion()

    for reply in (whole, streamed):
        message = reply.choices[0].message
        assert message.content == "Let me look."
        assert message.tool_calls[0].function.arguments == '{"city":"Oslo"}'
        assert reply.usage.prompt_tokens_details.cached_tokens == 60
    assert [(r.prompt, r.key, r.stream) for r in server.requests] == [
        ("Hello", "key", False),
        ("Hello", "key", True),
    ]


def test_openai_reads_responses(serve_provider):
    server = serve_provider(SAY)
    with openai.OpenAI(base_url=server.base_url, api_key="key") as client:
        whole = client.responses.create(model="m", input="Hello", instructions="Be brief.")
        with client.responses.stream(model="m", input="Hello") as stream:
            streamed = stream.get_final_response()

    for reply in (whole, streamed):
        assert reply.output_text == "Let me look."
        assert reply.output[0].encrypted_content == "c2ln"
        assert reply.output[2].arguments == '{"city":"Oslo"}'
    assert server.requests[0].system == "Be brief."


def test_anthropic_reads_messages(serve_provider):
    server = serve_provider(SAY)
    with anthropic.Anthropic(base_url=server.base_url.removesuffix("/v1"), api_key="k") as client:
        whole = client.messages.create(model="m", messages=HELLO, max_tokens=50)
        with client.messages.stream(model="m", messages=HELLO, max_tokens=50) as stream:
            streamed = stream.get_final_message()
        assert [model.id for model in client.models.list()] == ["model"]

    for reply in (whole, streamed):
        thinking, text, call = reply.content
        assert (thinking.signature, text.text) == ("c2ln", "Let me look.")
        assert call.input == {"city": "Oslo"}
        assert (reply.usage.input_tokens, reply.usage.output_tokens) == (40, 20)


def test_google_reads_generated_content(serve_provider):
    server = serve_provider(SAY, SAY, Fail("quota"))
    options = {"base_url": server.base_url.removesuffix("/v1"), "retry_options": {"attempts": 1}}
    with genai.Client(api_key="key", vertexai=False, http_options=options) as client:
        whole = [client.models.generate_content(model="m", contents="Hello")]
        streamed = list(client.models.generate_content_stream(model="m", contents="Hello"))
        with pytest.raises(genai.errors.ClientError, match="RESOURCE_EXHAUSTED"):
            client.models.generate_content(model="m", contents="Hello")

    for chunks in (whole, streamed):
        parts = [part for chunk in chunks for part in chunk.candidates[0].content.parts]
        assert "".join(part.text or "" for part in parts if not part.thought) == "Let me look."
        [call] = [part for part in parts if part.function_call]
        assert (call.function_call.args, call.thought_signature) == ({"city": "Oslo"}, b"sig")
        assert chunks[-1].usage_metadata.candidates_token_count == 15
    assert (server.requests[0].model, server.requests[0].prompt) == ("m", "Hello")
