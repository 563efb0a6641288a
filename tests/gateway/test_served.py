"""The gateway as users start it, with its keys from the command line."""

import httpx
import pytest
from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from atlas_core.providers.scripted import Call, Fail, Say
from tests.support.app import eventually, run_atlas
from tests.support.provider import chain_settings


class Forecast(BaseModel):
    city: str
    sky: str


def test_keys_are_made_listed_and_revoked_from_the_command_line(serve_atlas):
    server = serve_atlas(None, "--gateway-only")

    made = run_atlas("keys", "create", "shop", "--chain", "default", "--usd", "2.5")
    [key] = made.stdout.splitlines()
    with httpx.Client(base_url=server.url, headers={"authorization": f"Bearer {key}"}) as http:
        assert [model["id"] for model in http.get("/v1/models").json()["data"]] == ["default"]
        assert http.get("/").status_code == 404
        assert run_atlas("keys", "revoke", "shop").returncode == 0
        eventually(lambda: http.get("/v1/models").status_code == 401)

    listed = run_atlas("keys", "list").stdout
    assert all(word in listed for word in ("shop", "revoked", "default", "$2.5 per day"))
    assert key not in listed + made.stderr
    again = run_atlas("keys", "revoke", "shop")
    assert again.returncode == 1
    assert "no active gateway key named 'shop'" in again.stderr


@pytest.mark.parametrize("stream", [False, True])
async def test_an_outside_agent_finishes_while_its_primary_fails_in_mid_run(
    stream, serve_provider, serve_gateway
):
    looks_up = Say(calls=[Call("weather", {"city": "Oslo"})], thinking="Hm", signature="c2ln")
    primary = serve_provider(looks_up, Fail("overloaded"), protocol="anthropic")
    backup = serve_provider(
        lambda request: Call("final_result", {"city": "Oslo", "sky": request.tool_results[0]}),
        protocol="gemini",
    )
    gateway = serve_gateway(chain_settings(primary, backup))
    provider = OpenAIProvider(base_url=gateway.url, api_key=gateway.key)
    agent = Agent(OpenAIChatModel("default", provider=provider), output_type=Forecast)
    looked_up = []

    @agent.tool_plain
    def weather(city: str) -> str:
        """Look the weather up."""
        looked_up.append(city)
        return "rain"

    async with provider.client:
        if stream:
            async with agent.run_stream("Weather in Oslo?") as run:
                output = await run.get_output()
        else:
            output = (await agent.run("Weather in Oslo?")).output

    assert (output, looked_up) == (Forecast(city="Oslo", sky="rain"), ["Oslo"])
    assert [request.signatures for request in primary.requests] == [(), ("c2ln",)]
    assert [request.signatures for request in backup.requests] == [()]
