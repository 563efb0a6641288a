"""Plain httpx, blocking."""

from collections.abc import AsyncIterator

import httpx

from benchmarks.comparison.contenders import Contender, Setup
from benchmarks.comparison.contenders.plain import BODY, HEADERS, piece_of, text_of


class Client(Contender):
    def __init__(self, setup: Setup) -> None:
        self._url = f"{setup.primary}/chat/completions"
        self._http = httpx.Client(headers=HEADERS, timeout=600)

    async def text(self) -> str:
        return text_of(self._http.post(self._url, json=BODY))

    async def stream(self) -> AsyncIterator[str]:
        with self._http.stream("POST", self._url, json=BODY | {"stream": True}) as response:
            for line in response.iter_lines():
                if line and (piece := piece_of(line)):
                    yield piece
