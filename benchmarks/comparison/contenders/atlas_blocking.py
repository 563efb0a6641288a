"""The blocking `Atlas`."""

from collections.abc import AsyncIterator

from atlas_core import Atlas
from benchmarks.comparison.contenders import PROMPT, Contender, Setup
from benchmarks.comparison.contenders.atlas import settings_for


class Client(Contender):
    def __init__(self, setup: Setup) -> None:
        self._atlas = Atlas(settings_for(setup))

    async def text(self) -> str:
        reply = self._atlas.text("default", PROMPT, user="ana")
        assert reply.cost
        return reply.text

    async def stream(self) -> AsyncIterator[str]:
        with self._atlas.stream("default", PROMPT, user="ana") as stream:
            for piece in stream:
                yield piece

    async def settle(self) -> None:
        assert self._atlas.engine.log.flush()
