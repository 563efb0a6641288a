"""Bare aiohttp, on which Atlas is built: the least that a call can cost."""

import json
from collections.abc import AsyncIterator

import aiohttp

from benchmarks.comparison.contenders import Contender, Setup
from benchmarks.comparison.contenders.plain import BODY, HEADERS, piece_of


class Client(Contender):
    def __init__(self, setup: Setup) -> None:
        self._url = f"{setup.primary}/chat/completions"
        self._http = aiohttp.ClientSession(headers=HEADERS, connector=aiohttp.TCPConnector(limit=0))

    async def text(self) -> str:
        async with self._http.post(self._url, json=BODY, raise_for_status=True) as response:
            return json.loads(await response.read())["choices"][0]["message"]["content"]

    async def stream(self) -> AsyncIterator[str]:
        async with self._http.post(self._url, json=BODY | {"stream": True}) as response:
            async for line in response.content:
                if piece := piece_of(line.decode()):
                    yield piece
