"""Any bytes as a client's request: what must hold, the requests to start from, and their mutation.

An input is a byte that chooses the model's protocol, a byte that chooses the address, and the body.
For "relayed_replies", one byte chooses both, and a provider's reply follows, as in replies.py.
"""

import json
import re
from functools import cache

import httpx
import orjson

from atlas_core.engine import Engine
from atlas_core.gateway.app import Gateway
from atlas_core.providers.scripted import Call, Say, ScriptedProvider
from atlas_core.settings import Settings
from atlas_core.store.gateway_keys import GatewayKeys
from atlas_core.testing.clock import SkippingClock
from tests.robustness import replies
from tests.robustness.request_seeds import BODIES, FORM_TYPE
from tests.support.provider import PROTOCOLS

_TEXT_ADDRESSES = ("/chat/completions", "/responses", "/messages")
#: Each target's addresses.
TARGETS = {
    "chat_requests": ("/chat/completions",),
    "responses_requests": ("/responses",),
    "messages_requests": ("/messages", "/messages/count_tokens"),
    "media_requests": ("/embeddings", "/images/generations", "/audio/speech"),
    "form_requests": ("/audio/transcriptions",),
    "agent_requests": _TEXT_ADDRESSES,
}
RELAYED = "relayed_replies"
#: Stands in a body for the chain that the input's first byte chooses.
_CHAIN = b"CHAIN"
#: They stand for the ids of a stored response, and of its message.
_RESPONSE, _ITEM = b"RESPONSE", b"ITEM"
_INSTRUCTIONS = "You are an agent."
_HI = {"role": "user", "content": "Hi"}


def _answer(request):
    # The agents have no tools, but a protocol may have to declare those of a client's history.
    tools = () if _INSTRUCTIONS in str(request.json) else request.tools[:2]
    calls = [Call(name, {"input": "x"}) for name in tools]
    return Say("{}", calls=calls, thinking="Hm", signature="c2ln")


class GatewayBench:
    """A gateway in ATLAS_HOME, with a chain and an agent for each protocol. It opens no socket."""

    def __init__(self):
        self._provider = ScriptedProvider(_answer)
        self._wire, self._stored = replies.Wire(), None
        address = "http://provider.test/v1"
        named = dict(zip("abcd", PROTOCOLS, strict=True))
        tables = {
            "providers": {name: {"protocol": p, "base_url": address} for name, p in named.items()},
            "chains": {p: {"models": [f"{name}/model"]} for name, p in named.items()},
            "agents": {p: {"chain": p, "instructions": _INSTRUCTIONS} for p in PROTOCOLS},
        }
        tables["providers"] |= {f"raw-{p}": {"protocol": p, "base_url": address} for p in PROTOCOLS}
        tables["chains"] |= {
            f"raw-{p}": {"models": [f"raw-{p}/model"], "retry": {"max_attempts": 2}}
            for p in PROTOCOLS
        }
        self._engine = Engine(
            Settings.from_dict(tables),
            transport_for=lambda to: self._wire if to.name.startswith("raw") else self._provider,
            clock=SkippingClock(),
        )
        key = GatewayKeys(self._engine.db).create("app", agents=PROTOCOLS, author="test")
        self._gateway = Gateway(self._engine)
        self._http = httpx.AsyncClient(
            transport=httpx.ASGITransport(self._gateway),
            base_url="http://gateway.test/v1",
            headers={"authorization": f"Bearer {key}"},
        )

    async def aclose(self):
        self._gateway.close()
        await self._engine.aclose()

    async def check(self, target, data):
        """An answer, or a 4xx with a message: the models are well, so nothing else may fail."""
        data = data.ljust(2, b"\0")
        path = TARGETS[target][data[1] % len(TARGETS[target])]
        model = "agent/" * (target == "agent_requests") + PROTOCOLS[data[0] % len(PROTOCOLS)]
        body = await self._with_stored_ids(data[2:].replace(_CHAIN, model.encode()))
        headers = {"content-type": FORM_TYPE if target == "form_requests" else "application/json"}
        response = await self._http.post(path, content=body, headers=headers)
        self._provider.requests.clear()

        assert response.status_code < 500, f"{response.text} for {path} {body}"
        if response.status_code != 200:
            assert response.json()["error"]["message"]
        elif response.headers["content-type"] == "text/event-stream":
            for line in re.findall(rb"^data: (\{.*)", response.content, re.MULTILINE):
                assert not orjson.loads(line).get("error"), f"{line} for {path} {body}"
        elif response.headers["content-type"] == "application/json":
            assert orjson.loads(response.content)
        return response.status_code

    async def check_relayed(self, data):
        """Whatever a provider sends, the client gets JSON, and no error of the gateway's own."""
        data = data.ljust(3, b"\0")
        self._wire.data = data[1:]
        protocol = PROTOCOLS[data[0] % len(PROTOCOLS)]
        path = _TEXT_ADDRESSES[data[0] // len(PROTOCOLS) % len(_TEXT_ADDRESSES)]
        prompt = {"input": "Hi"} if path == "/responses" else {"messages": [_HI], "max_tokens": 99}
        body = {"model": f"raw-{protocol}", "stream": bool(data[1] & replies.STREAMED), **prompt}
        self._engine.clock.advance(3600)  # Past the rest that an earlier input may have caused.
        response = await self._http.post(path, json=body)

        documents = [response.content]
        if response.headers["content-type"] == "text/event-stream":
            documents = re.findall(rb"^data: (?!\[DONE\]$)(.*)", response.content, re.MULTILINE)
        assert documents
        for document in documents:
            assert isinstance(json.loads(document), dict), document
            assert b"The gateway had an internal error" not in document, f"{path} {data}"
        return response.status_code

    async def _with_stored_ids(self, body):
        if self._stored is None:
            first = {"model": PROTOCOLS[0], "input": "Hi"}
            self._stored = (await self._http.post("/responses", json=first)).json()
        body = body.replace(_RESPONSE, self._stored["id"].encode())
        return body.replace(_ITEM, self._stored["output"][-1]["id"].encode())


def seeds(target):
    """Each of the target's requests, for a model of each protocol."""
    if target == RELAYED:
        return [
            bytes([number + len(PROTOCOLS) * address]) + seed
            for number, protocol in enumerate(PROTOCOLS)
            for seed in replies.seeds(protocol)
            for address in range(len(_TEXT_ADDRESSES))
            if seed[0] < 32  # With the status 200.
        ]
    return [
        bytes((protocol, address)) + (body if isinstance(body, bytes) else orjson.dumps(body))
        for address, path in enumerate(TARGETS[target])
        for body in BODIES[path]
        # An agent refuses a forced tool.
        if target != "agent_requests" or "tool_choice" not in body or path == "/messages"
        for protocol in range(len(PROTOCOLS))
    ]


@cache
def _words():
    """Every name that the readers look for."""
    patterns = ("*/read.py", "*/stored.py", "reading.py", "fields.py")
    patterns = [f"providers/protocols/{each}" for each in patterns]
    return replies.words_in(*patterns, "gateway/media.py", "gateway/embeddings.py")


def mutated(data, dice):
    """`data` with one JSON value replaced, added or removed, or with one line of a form changed."""
    if not data.startswith(b"--", 2):
        return replies.mutated(data, dice, _words())
    lines, word = data[2:].split(b"\r\n"), dice.choice(_words()).encode()
    index = dice.randrange(len(lines))
    renamed = re.sub(rb'"\w+', b'"' + word, lines[index])
    lines[index] = dice.choice((b"", b"\xff", word, renamed, dice.choice(lines)))
    return data[:2] + b"\r\n".join(lines)


def mutated_reply(data, dice):
    """For the target "relayed_replies"."""
    return data[:1] + replies.mutated(data[1:], dice)
