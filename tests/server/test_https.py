"""The server, on its own event loop, before a provider that speaks HTTPS as hosted ones do."""

import openai
import pytest

from tests.support.app import run_atlas
from tests.support.provider import chain_settings


@pytest.mark.parametrize(
    "arguments", [(), ("--gateway-only", "--workers=2")], ids=["one", "workers"]
)
def test_calls_and_streams_reach_a_provider_over_https(
    serve_atlas, serve_provider, tls, tmp_path, arguments
):
    provider = serve_provider("Over TLS.", tls=tls)
    trust = {"SSL_CERT_FILE": str(tmp_path / "authority.pem")}
    server = serve_atlas(chain_settings(provider), *arguments, env=trust)
    key = run_atlas("keys", "create", "app").stdout.strip()
    ask = {"model": "default", "messages": [{"role": "user", "content": "Hi"}]}
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, max_retries=0) as client:
        assert client.chat.completions.create(**ask).choices[0].message.content == "Over TLS."
        chunks = client.chat.completions.create(**ask, stream=True)
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "Over TLS."
    assert provider.count == 2
