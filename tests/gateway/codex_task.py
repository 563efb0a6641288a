"""Gives the Codex CLI a task through a gateway, and prints what happened as JSON.

    python -m tests.gateway.codex_task CODEX FOLDER FIRST_PROTOCOL SECOND_PROTOCOL

It is a program of its own so that it, its servers and Codex can share a network namespace.
"""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from atlas_core.providers.scripted import Call, Fail, Say
from tests.gateway.conftest import RunningGateway
from tests.providers.protocols.strict import enforcing
from tests.support import manual
from tests.support.app import save_settings
from tests.support.provider import ProviderServer, chain_settings

CONFIG = manual.code("coding-agents.md", "toml")[1]


def runs(command, signature):
    call = Call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000})
    return Say("One moment.", calls=[call], thinking="Hm", signature=signature)


def primary(request):
    return Fail("overloaded") if request.tool_results else runs("cat order.txt", "from-a")


def backup(request):
    order = request.tool_results[0].split()[-1]
    if len(request.tool_results) == 1:
        return runs(f"echo {order} > shipped.txt", "from-b")
    return f"Shipped {order}."


def run_codex(codex, folder, gateway):
    home = folder / "codex-home"
    (home / ".codex").mkdir(parents=True)
    (home / ".codex" / "config.toml").write_text(CONFIG.replace(":8501/", f":{gateway.port}/"))
    return subprocess.run(
        [codex, "exec", "--skip-git-repo-check", "--sandbox=workspace-write", "Ship the order."],
        cwd=folder / "work",
        env={"HOME": str(home), "PATH": "/usr/bin:/bin", "ATLAS_API_KEY": gateway.key},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )


def main(codex, folder, first, second):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "This network has a way out."
    with ExitStack() as servers:
        a = ProviderServer(primary, protocol=first)
        servers.callback(a.stop)
        b = ProviderServer(enforcing(backup, signature="from-b"), protocol=second)
        servers.callback(b.stop)
        save_settings(chain_settings(a, b, chains={"codex": {"models": ["a/model", "b/model"]}}))
        gateway = RunningGateway()
        servers.callback(gateway.stop)
        answer = run_codex(codex, Path(folder), gateway).stdout
    failed = next(request for request in a.requests if request.tool_results)
    signatures = [failed.signatures, b.requests[-1].signatures]
    print(json.dumps({"answer": answer.strip(), "signatures": signatures}))


if __name__ == "__main__":
    main(*sys.argv[1:])
