"""A protocol, or a way to authenticate, is a module and one entry."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

import atlas_core
from atlas_core.errors import AuthenticationError, UnsupportedFeatureError
from atlas_core.messages import EmbeddingRequest
from atlas_core.providers.auth import AUTH_SCHEMES, AuthScheme
from atlas_core.providers.client import ProviderClient
from atlas_core.providers.endpoint import resolve
from atlas_core.providers.protocols import openai_chat
from atlas_core.providers.protocols.answer import Decoder
from atlas_core.providers.protocols.base import WireProtocol
from atlas_core.providers.protocols.registry import PROTOCOLS, all_protocols
from atlas_core.settings.providers import ProtocolName, ProviderSettings
from tests.providers.wires import HELLO
from tests.support.transport import FunctionTransport, json_response


class TelegramDecoder(Decoder):
    protocol = "telegram"

    def read_usage(self, body):
        pass

    def whole(self, body):
        self.add_text(body["text"])
        self.reason = "stop"

    event = whole


class Signature(AuthScheme):
    def __init__(self, endpoint):
        self.key = endpoint.key.encode()

    async def authorize(self, request):
        request.headers["x-signature"] = hashlib.sha256(self.key + request.content).hexdigest()


PROTOCOL = WireProtocol(
    name="telegram",
    label="Telegram",
    path=lambda model, stream: f"/wire/{model}",
    encode=lambda request, target, stream: {"words": request.messages[-1].text},
    decoder=TelegramDecoder,
    auth="signature",
    server=replace(openai_chat.PROTOCOL.server, path=None),
    scripted=openai_chat.PROTOCOL.scripted,
)


def telegraph_office(request):
    if request.headers["x-signature"] != hashlib.sha256(b"right" + request.content).hexdigest():
        return json_response({"error": "Bad signature"}, 401)
    return json_response({"text": f"{request.path} {request.content.decode()}"})


async def test_a_made_up_protocol_and_auth_scheme_make_a_call(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "telegram", __name__)
    monkeypatch.setitem(AUTH_SCHEMES, "signature", Signature)
    table = ProviderSettings.model_construct(
        protocol="telegram", base_url="http://office.invalid", api_key_env="KEY"
    )
    right, wrong = (
        ProviderClient(resolve("p", table, {"KEY": key}, {}), FunctionTransport(telegraph_office))
        for key in ("right", "wrong")
    )

    answer = await right.complete("morse", HELLO, connect_timeout=1)

    assert answer.message.text == '/wire/morse {"words":"Hello"}'
    with pytest.raises(AuthenticationError) as refused:
        await wrong.complete("morse", HELLO, connect_timeout=1)
    assert not re.search("[0-9a-f]{64}", refused.value.raw_response.request.headers["x-signature"])
    with pytest.raises(UnsupportedFeatureError):
        right.check("morse", EmbeddingRequest(("Hello",)))


def test_each_name_in_the_settings_is_the_folder_of_that_protocol():
    assert list(get_args(ProtocolName)) == [p.name for p in all_protocols()]


def test_nothing_outside_a_protocols_folder_compares_its_name():
    root, names = Path(atlas_core.__file__).parent, "|".join(PROTOCOLS)
    comparison = re.compile(rf'protocol\w* (?:[=!]=|(?:not )?in) \(?"(?:{names})"')
    outside = (path for path in root.rglob("*.py") if path.parent.name not in PROTOCOLS)
    assert [path for path in outside if comparison.search(path.read_text())] == []
