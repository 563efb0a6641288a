"""A browser's tab on the chat page, as the server sees it: Streamlit's websocket protocol."""

import asyncio
import time
from typing import Self

import aiohttp
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.comparison.contenders import WORD

_PATIENCE = 180


class Tab:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse, conversation: str) -> None:
        #: How often the latest answer's text was drawn while it grew.
        self.redraws = 0
        self._socket = socket
        self._query = f"conversation={conversation}"
        self._input = ""
        self._timer: asyncio.Task[None] | None = None

    @classmethod
    async def open(cls, http: aiohttp.ClientSession, url: str, conversation: str) -> Self:
        socket = await http.ws_connect(f"{url}/_stcore/stream", protocols=["streamlit"], origin=url)
        tab = cls(socket, conversation)
        await tab.rerun()
        return tab

    async def rerun(self, prompt: str | None = None) -> float:
        """Seconds until the page is drawn and, after a prompt, takes the next one."""
        began = time.perf_counter()
        await self._send(prompt)
        lengths, busy = set(), False
        async with asyncio.timeout(_PATIENCE):
            async for raw in self._socket:
                message = ForwardMsg.FromString(raw.data)
                kind, element = message.WhichOneof("type"), message.delta.new_element
                self._follow_timer(kind, message)
                assert not element.HasField("exception"), element.exception.message
                if element.HasField("chat_input"):
                    self._input, busy = element.chat_input.id, element.chat_input.disabled
                if busy and (pieces := element.html.body.count(WORD)):
                    lengths.add(pieces)
                finished = message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
                if kind == "script_finished" and finished and not busy:
                    assert self._input and (lengths or not prompt), "The page showed no answer."
                    self.redraws = len(lengths)
                    return time.perf_counter() - began
        raise ConnectionError("The server closed the session.")

    def _follow_timer(self, kind: str | None, message: ForwardMsg) -> None:
        """The browser, not the server, reruns a fragment that refreshes itself."""
        if self._timer and kind in ("auto_rerun", "stop_auto_rerun", "navigation"):
            self._timer.cancel()
        if kind == "auto_rerun":
            wanted = message.auto_rerun
            self._timer = asyncio.create_task(self._refresh(wanted.fragment_id, wanted.interval))

    async def _refresh(self, fragment: str, interval: float) -> None:
        while True:
            await asyncio.sleep(interval)
            await self._send(fragment=fragment)

    async def _send(self, prompt: str | None = None, fragment: str = "") -> None:
        message = BackMsg()
        rerun = message.rerun_script
        rerun.query_string = self._query
        rerun.fragment_id, rerun.is_auto_rerun = fragment, bool(fragment)
        if prompt:
            rerun.widget_states.widgets.add(id=self._input).chat_input_value.data = prompt
        await self._socket.send_bytes(message.SerializeToString())
