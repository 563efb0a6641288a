import asyncio
import os
import signal
import sys
import threading

import pytest
import uvloop

from atlas_core.agents.tools import ToolServerError, connection
from atlas_core.common import forks
from atlas_core.errors import ToolNotFoundError
from atlas_core.messages import Image
from atlas_core.settings import Settings
from tests.support.app import eventually
from tests.support.mcp_server import COMMAND


def configure(bench, **server):
    bench.settings = Settings.from_dict({"mcp": {"files": server}} if server else {})


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


@pytest.fixture(params=["stdio", "http"])
def way_in(request, serve_mcp):
    return {"command": COMMAND} if request.param == "stdio" else {"url": f"{serve_mcp().url}/mcp"}


async def test_a_servers_tools_are_listed_validated_and_called(bench, way_in):
    configure(bench, **way_in, polls=["pid"], changes_state=["files.add"])
    found = await bench.toolbox.resolve(["files.*", "files.add"])
    add, pid = found["files__add"], found["files__pid"]
    assert (add.name, add.spec.description) == ("files.add", "Add two numbers.")
    assert (add.polls, add.changes_state, pid.polls, pid.changes_state) == (
        False,
        True,
        True,
        False,
    )
    assert add.needs_approval(["add", "files.pid"])
    assert not add.needs_approval(["files.add"])
    assert not add.needs_approval(["files.*"])

    assert await bench.use("files.add", a=2, b=3) == "5"
    problem = await bench.problem("files.add", a="two")
    assert "a: 'two' is not of type 'integer'" in problem
    assert "b (integer, required)" in problem
    assert (await bench.use("files.refuse")).endswith("cannot open [path]")
    assert await bench.use("files.draw") == [Image(b"picture", "image/png")]
    assert (add.parallel, (await bench.find("files.wait")).parallel) == (False, True)
    with pytest.raises(ToolNotFoundError, match=r"files\.add"):
        await bench.find("files.subtract")


def test_starting_a_server_on_uvloop_waits_for_no_other_threads_query(bench):
    configure(bench, command=COMMAND)
    querying, answered, waited = threading.Event(), threading.Event(), []

    def query():
        with forks.no_fork:
            querying.set()
            waited.append(answered.wait(60))

    async def call():
        try:
            return await bench.use("files.add", a=2, b=3)
        finally:
            answered.set()
            await bench.toolbox.aclose()

    thread = threading.Thread(target=query)
    thread.start()
    querying.wait()
    assert uvloop.run(call()) == "5"
    thread.join()
    assert waited == [True]


async def test_a_call_that_times_out_has_an_unknown_outcome_and_the_server_goes_on(
    bench, way_in, tmp_path
):
    configure(bench, **way_in, timeout=0.2)
    result = await bench.use("files.wait", started=f"{tmp_path}/a", release=f"{tmp_path}/never")
    assert "outcome is unknown" in result
    configure(bench, **way_in)
    assert await bench.use("files.add", a=1, b=1) == "2"


async def test_a_server_that_dies_in_a_call_leaves_an_unknown_outcome_and_no_second_try(
    bench, way_in, tmp_path
):
    configure(bench, **way_in)
    add = await bench.find("files.add")
    assert "outcome is unknown" in await bench.use("files.die", tally=str(tmp_path / "tally"))
    assert (tmp_path / "tally").read_text() == "x"
    expected = "2" if "command" in way_in else "not available"
    assert expected in await bench.use(add, a=1, b=1)


async def test_one_process_serves_all_runs_is_replaced_when_it_dies_and_ends_with_atlas(bench):
    configure(bench, command=COMMAND)
    (first,) = set(await asyncio.gather(*(bench.use("files.pid") for _ in range(4))))
    os.kill(int(first), signal.SIGKILL)
    second = int(await bench.use("files.pid"))
    assert not is_gone(second)
    await bench.toolbox.aclose()
    assert is_gone(second)


async def test_a_restarted_http_server_is_connected_again(bench, serve_mcp):
    server = serve_mcp()
    configure(bench, url=f"{server.url}/mcp")
    await bench.use("files.pid")
    server.process.kill()
    server.process.wait()
    with pytest.raises(ToolServerError, match="cannot be reached"):
        await bench.find("files.pid")
    restarted = serve_mcp(server.port)
    assert await bench.use("files.pid") == str(restarted.process.pid)


async def test_a_changed_server_finishes_its_calls_and_is_then_replaced(bench, tmp_path):
    configure(bench, command=COMMAND)
    old = int(await bench.use("files.pid"))
    started, release = tmp_path / "started", tmp_path / "release"
    call = asyncio.create_task(bench.use("files.wait", started=str(started), release=str(release)))
    await asyncio.to_thread(eventually, started.exists)
    configure(bench, command=[*COMMAND, "--changed"])
    new = int(await bench.use("files.pid"))
    assert new != old
    release.touch()
    assert await call == "released"
    await asyncio.to_thread(eventually, lambda: is_gone(old))

    configure(bench)
    with pytest.raises(ToolNotFoundError):
        await bench.find("files.pid")
    await asyncio.to_thread(eventually, lambda: is_gone(new))


async def test_a_server_gets_only_the_variables_named_for_it(bench, monkeypatch):
    for name, value in {"OTHER": "hunter2", "REGION": "north", "FILES_TOKEN": "its-own"}.items():
        monkeypatch.setenv(name, value)
    configure(bench, command=COMMAND, env=["REGION", "FILES_TOKEN"])
    seen = await bench.use("files.read.environment")
    assert "'REGION': 'north'" in seen
    assert "'FILES_TOKEN': '[redacted]'" in seen
    assert "OTHER" not in seen
    assert "ATLAS" not in seen


async def test_a_url_gets_its_own_key_and_never_one_of_atlass(bench, serve_mcp, monkeypatch):
    monkeypatch.setenv("FILES_KEY", "its-own-key")
    monkeypatch.setenv("PROVIDER", bench.key)
    url = f"{serve_mcp().url}/mcp"
    configure(bench, url=url, api_key_env="FILES_KEY")
    assert await bench.use("files.authorization") == "Bearer [redacted]"
    for variable, cause in (("PROVIDER", "Atlas's own keys"), ("UNSET", "needs the variable")):
        configure(bench, url=url, api_key_env=variable)
        with pytest.raises(ToolServerError, match=cause):
            await bench.find("files.add")


@pytest.mark.parametrize(
    ("command", "seconds", "cause"),
    [
        (["./no-such-server"], 60, "command cannot be run"),
        ([sys.executable, "-c", "pass"], 60, "closed the connection"),
        ([sys.executable, "-c", "import sys; sys.stdin.read()"], 0.3, "did not answer"),
    ],
)
async def test_a_server_that_does_not_start_is_a_clear_error(
    bench, monkeypatch, command, seconds, cause
):
    monkeypatch.setattr(connection, "START_TIMEOUT", seconds)
    configure(bench, command=command)
    with pytest.raises(ToolServerError, match=f"files is not available: .*{cause}"):
        await bench.find("files.add")
    assert await bench.use("calculator", expression="1 + 1") == "2"


async def test_a_server_with_too_many_tools_is_refused(bench):
    configure(bench, command=[*COMMAND, "tools", "1001"])
    with pytest.raises(ToolServerError, match="more than 1,000 tools"):
        await bench.toolbox.resolve(["files.*"])
