"""Plain httpx: no retry, fallback, price or log."""

import json
from collections.abc import AsyncIterator

import httpx

from benchmarks.comparison.contenders import KEY, MODEL, PROMPT, Contender, Setup

BODY = {"model": MODEL, "messages": [{"role": "user", "content": PROMPT}]}
HEADERS = {"authorization": f"Bearer {KEY}"}


class Client(Contender):
    def __init__(self, setup: Setup) -> None:
        self._url = f"{setup.primary}/chat/completions"
        self._http = httpx.AsyncClient(headers=HEADERS, timeout=600)

    async def text(self) -> str:
        return text_of(await self._http.post(self._url, json=BODY))

    async def stream(self) -> AsyncIterator[str]:
        async with self._http.stream("POST", self._url, json=BODY | {"stream": True}) as response:
            async for line in response.aiter_lines():
                if line and (piece := piece_of(line)):
                    yield piece


def text_of(response: httpx.Response) -> str:
    return response.raise_for_status().json()["choices"][0]["message"]["content"]


def piece_of(line: str) -> str | None:
    if line.startswith("data: {") and (choices := json.loads(line[6:])["choices"]):
        return choices[0]["delta"].get("content")
    return None
