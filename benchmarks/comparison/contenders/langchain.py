"""LangChain's `ChatOpenAI` with `with_fallbacks`, and `create_agent`."""

from collections.abc import AsyncIterator
from typing import Any

from langchain_openai import ChatOpenAI

from benchmarks.comparison.contenders import (
    KEY,
    MODEL,
    PROMPT,
    TUNED_STEPS,
    Contender,
    Setup,
    order_status,
)


def _model(base_url: str, setup: Setup) -> ChatOpenAI:
    options: dict[str, Any] = {}
    if setup.timeout:
        options |= {"timeout": setup.timeout, "stream_chunk_timeout": setup.timeout}
    if setup.tuned:
        options["max_retries"] = 0
    return ChatOpenAI(model=MODEL, base_url=base_url, api_key=KEY, **options)


class Client(Contender):
    def __init__(self, setup: Setup) -> None:
        self._tuned = setup.tuned
        self._primary = _model(setup.primary, setup)
        self._chain = self._primary.with_fallbacks([_model(setup.backup, setup)])

    async def text(self) -> str:
        return (await self._chain.ainvoke(PROMPT)).content

    async def stream(self) -> AsyncIterator[str]:
        async for chunk in self._chain.astream(PROMPT):
            if chunk.content:
                yield chunk.content

    async def run_agent(self) -> None:
        # Imported here, so that a program that only calls a model is not charged for it.
        from langchain.agents import create_agent
        from langchain.agents.middleware import ModelCallLimitMiddleware

        limit = ModelCallLimitMiddleware(run_limit=TUNED_STEPS, exit_behavior="error")
        agent = create_agent(
            self._primary, [order_status], middleware=[limit] if self._tuned else []
        )
        await agent.ainvoke({"messages": [{"role": "user", "content": PROMPT}]})
