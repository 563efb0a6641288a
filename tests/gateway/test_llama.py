import openai
import pytest

from atlas_core.settings import Settings
from tests.support.llama import LLAMA_PROTOCOLS


@pytest.mark.parametrize("protocol", LLAMA_PROTOCOLS)
def test_the_official_client_talks_to_a_real_model(protocol, llama, serve_gateway):
    gateway = serve_gateway(Settings.from_dict({"providers": {"lab": llama.table(protocol)}}))
    question = "What is the capital of France?"
    options = {"model": "lab/smol", "temperature": 0, "max_tokens": 16}

    reply = gateway.ask(question, **options)
    chunks = gateway.ask(question, stream=True, stream_options={"include_usage": True}, **options)
    *pieces, last = chunks
    with pytest.raises(openai.BadRequestError) as overflow:
        gateway.ask("word " * 2000, stream=True, **options)

    assert "Paris" in reply.choices[0].message.content
    assert "Paris" in "".join(piece.choices[0].delta.content or "" for piece in pieces)
    assert last.usage.prompt_tokens == reply.usage.prompt_tokens > 0
    assert overflow.value.code == "context_length_exceeded"
