"""`AsyncAtlas`, with its log, prices and breakers on, as they always are."""

from collections.abc import AsyncIterator
from typing import Any

from atlas_core import AsyncAtlas, Settings
from benchmarks.comparison.contenders import CLAUDE, MODEL, PROMPT, Contender, Setup, order_status


def settings_for(setup: Setup) -> Settings:
    provider: dict[str, Any] = {"preset": "openai", "protocol": "openai_chat"}
    model = MODEL
    if setup.translated:
        provider, model = {"preset": "anthropic"}, CLAUDE
    if setup.own_prices:
        facts = {"input_price": 0.15, "output_price": 0.6, "context_window": 1_000_000}
        provider["models"] = {model: facts}
    tables: dict[str, Any] = {
        "providers": {
            "primary": provider | {"base_url": setup.primary, "api_key_env": "BENCHMARK_KEY"},
            "backup": provider | {"base_url": setup.backup, "api_key_env": "BENCHMARK_KEY"},
        },
        "chains": {"default": {"models": [f"primary/{model}", f"backup/{model}"]}},
        "agents": {"assistant": {"chain": "default"}},
    }
    if setup.timeout:
        tables["timeouts"] = dict.fromkeys(("first_token", "idle", "response"), setup.timeout)
    if setup.budget:
        tables["budgets"] = {"daily": {"per": "user", "period": "day", "usd": 1000.0}}
    return Settings.from_dict(tables)


class Client(Contender):
    def __init__(self, setup: Setup) -> None:
        self._atlas = AsyncAtlas(settings_for(setup))
        self._restartable = setup.tuned

    async def text(self) -> str:
        reply = await self._atlas.text("default", PROMPT, user="ana")
        assert reply.cost
        return reply.text

    async def stream(self) -> AsyncIterator[str | None]:
        stream = self._atlas.stream("default", PROMPT, user="ana", restartable=self._restartable)
        async with stream:
            async for piece in stream:
                yield piece if isinstance(piece, str) else None

    async def run_agent(self) -> None:
        await self._atlas.agent("assistant").run(PROMPT, tools=[order_status])

    async def settle(self) -> None:
        assert self._atlas.engine.log.flush()
