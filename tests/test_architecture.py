"""The diagram of a call names code that exists, in the order in which a call runs it."""

import inspect
import re
from pathlib import Path

from atlas_core import AsyncAtlas
from atlas_core.providers.transport import NetworkTransport
from tests.support.provider import chain_settings

ROOT = Path(__file__).parent.parent


async def test_the_diagram_of_a_call_is_what_a_call_runs(serve_provider, monkeypatch):
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    drawn = re.findall(r"^([\w.]+) +(\w+/\w+\.py) ", page, re.MULTILINE)
    running, send = [], NetworkTransport.send

    async def watched(transport, request):
        waiting = call
        while inspect.iscoroutine(waiting):
            running.append(waiting.cr_code)
            waiting = waiting.cr_await
        running.extend(each.frame.f_code for each in inspect.stack(0)[::-1])
        running.append(send.__code__)
        return await send(transport, request)

    monkeypatch.setattr(NetworkTransport, "send", watched)
    async with AsyncAtlas(chain_settings(serve_provider("Hi."))) as atlas:
        await (call := atlas.text("default", "Hi"))

    ran = [(code.co_qualname, "/".join(Path(code.co_filename).parts[-2:])) for code in running]
    assert len(drawn) == 9 and [each for each in ran if each in drawn] == drawn
