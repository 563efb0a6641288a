"""LiteLLM's Router."""

from collections.abc import AsyncIterator
from typing import Any

import litellm
from litellm.litellm_core_utils.logging_worker import GLOBAL_LOGGING_WORKER

from benchmarks.comparison.contenders import KEY, MODEL, PROMPT, Contender, Setup

litellm.telemetry = False
litellm.suppress_debug_info = True
_MESSAGES = [{"role": "user", "content": PROMPT}]


class Client(Contender):
    def __init__(self, setup: Setup) -> None:
        options: dict[str, Any] = {"timeout": setup.timeout, "stream_timeout": setup.timeout}
        if setup.tuned:
            options |= {"num_retries": 0, "allowed_fails": 0, "cooldown_time": 60}
        model = {"model": f"openai/{MODEL}", "api_key": KEY}
        self._router = litellm.Router(
            model_list=[
                {"model_name": "default", "litellm_params": model | {"api_base": setup.primary}},
                {"model_name": "backup", "litellm_params": model | {"api_base": setup.backup}},
            ],
            fallbacks=[{"default": ["backup"]}],
            **options,
        )

    async def text(self) -> str:
        reply = await self._router.acompletion("default", _MESSAGES)
        return reply.choices[0].message.content

    async def stream(self) -> AsyncIterator[str]:
        async for chunk in await self._router.acompletion("default", _MESSAGES, stream=True):
            if chunk.choices and (piece := chunk.choices[0].delta.content):
                yield piece

    async def settle(self) -> None:
        await GLOBAL_LOGGING_WORKER.flush()
