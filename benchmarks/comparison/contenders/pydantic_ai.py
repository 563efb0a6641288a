"""A pydantic-ai agent with `ModelFallback`."""

from collections.abc import AsyncIterator

from openai import DEFAULT_MAX_RETRIES, AsyncOpenAI
from pydantic_ai import Agent, ModelSettings, UsageLimits
from pydantic_ai.capabilities import ModelFallback
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider

from benchmarks.comparison.contenders import (
    KEY,
    MODEL,
    PROMPT,
    TUNED_STEPS,
    Contender,
    Setup,
    order_status,
)


def _model(base_url: str, setup: Setup) -> OpenAIChatModel:
    retries = 0 if setup.tuned else DEFAULT_MAX_RETRIES
    client = AsyncOpenAI(base_url=base_url, api_key=KEY, max_retries=retries)
    strict = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    return OpenAIChatModel(
        MODEL,
        provider=OpenAIProvider(openai_client=client),
        profile=strict if setup.tuned else None,
    )


class Client(Contender):
    def __init__(self, setup: Setup) -> None:
        settings = ModelSettings()
        if setup.timeout:
            settings["request_timeout" if setup.tuned else "timeout"] = setup.timeout
        self._limits = UsageLimits(request_limit=TUNED_STEPS) if setup.tuned else None
        self._agent = Agent(
            _model(setup.primary, setup),
            capabilities=[ModelFallback(_model(setup.backup, setup))],
            model_settings=settings,
        )

    async def text(self) -> str:
        return (await self._agent.run(PROMPT)).output

    async def stream(self) -> AsyncIterator[str]:
        async with self._agent.run_stream(PROMPT) as run:
            async for piece in run.stream_text(delta=True, debounce_by=None):
                yield piece

    async def run_agent(self) -> None:
        with self._agent.override(tools=[order_status]):
            await self._agent.run(PROMPT, usage_limits=self._limits)
