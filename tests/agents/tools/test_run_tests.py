import asyncio
import fcntl
import socket
import subprocess
import sys
import venv

import pytest
import uvloop

from atlas_core.agents.tools.builtin import process, testing
from tests.support.app import eventually

# The child holds a lock for as long as it lives, and the parent's output too.
SPAWN = """
import os, subprocess, sys, time
child = "import fcntl, time; f = open('lock', 'w'); fcntl.flock(f, fcntl.LOCK_EX); " \\
        "open('started', 'w'); time.sleep(600)"
subprocess.Popen([sys.executable, "-c", child])
while not os.path.exists("started"):
    time.sleep(0.01)
"""


@pytest.fixture
def workspace(bench):
    bench.context.workspace.mkdir()
    return bench.context.workspace


def child_is_gone(workspace):
    with (workspace / "lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


async def fail_then_fix(bench):
    failing = await bench.use("run_tests")
    assert failing.startswith("The tests failed.")
    assert "5499 != 5000" in failing
    assert str(bench.context.workspace) not in failing
    assert await bench.use("run_tests") == failing
    source = await bench.use("read_file", path="basket.py")
    await bench.use("write_file", path="basket.py", content=source.replace(" > ", " >= "))
    passing = await bench.use("run_tests")
    assert passing.startswith("The tests passed.")
    return passing


async def test_the_sample_fails_the_same_way_each_time_until_it_is_fixed(bench):
    assert "3 passed" in await fail_then_fix(bench)


async def test_without_pytest_the_sample_still_runs_and_the_result_says_what_is_missing(
    bench, tmp_path, monkeypatch
):
    venv.create(tmp_path / "bare", symlinks=True)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "bare/bin/python"))
    assert subprocess.run([sys.executable, "-c", "import pytest"], capture_output=True).returncode
    monkeypatch.setattr(testing, "find_spec", lambda name: None)
    assert "pip install pytest" in await fail_then_fix(bench)
    (bench.context.workspace / "test_basket.py").write_text("def test_plain(): assert False")
    assert (await bench.use("run_tests")).startswith("No tests were found.\npytest is not")


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run])
def test_the_tests_inherit_no_socket_on_any_loop(run, tmp_path):
    code = "import os; print(sorted(os.listdir('/proc/self/fd')))"
    with socket.socket() as listener:
        listener.set_inheritable(True)
        finished = run(process.run_python("-c", code, folder=tmp_path, timeout=60))
    assert finished == process.Finished(0, "['0', '1', '2', '3']\n")  # 3 is the listing's own.


async def test_no_secret_is_in_the_tests_environment(bench, workspace, monkeypatch):
    monkeypatch.setenv("OF_ANY_NAME", "hunter2")
    (workspace / "test_env.py").write_text(
        "import os\ndef test(): open('seen', 'w').write(repr(dict(os.environ)))"
    )
    await bench.use("run_tests")
    seen = (workspace / "seen").read_text()
    assert "PATH" in seen
    assert "hunter2" not in seen
    assert "ATLAS_HOME" not in seen


async def test_more_than_300_seconds_are_refused(bench):
    assert "less than or equal to 300" in await bench.problem("run_tests", timeout=301)


async def test_tests_that_run_out_of_time_have_an_unknown_outcome(bench, workspace):
    (workspace / "test_slow.py").write_text("import time; time.sleep(600)")
    result = await bench.use("run_tests", timeout=0.2)
    assert "timed out after 0.2 s" in result
    assert "outcome is unknown" in result


async def test_cancelling_kills_the_tests_children_too(bench, workspace):
    (workspace / "test_spawn.py").write_text(f"{SPAWN}\ntime.sleep(600)")
    running = asyncio.create_task(bench.use("run_tests", timeout=300))
    await asyncio.to_thread(eventually, (workspace / "started").exists)
    assert not child_is_gone(workspace)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    eventually(lambda: child_is_gone(workspace))


async def test_a_timeout_kills_the_children_too(tmp_path):
    seconds = 0.25
    while not (tmp_path / "started").exists():
        seconds *= 2
        finished = await process.run_python(
            "-c", f"{SPAWN}\ntime.sleep(600)", folder=tmp_path, timeout=seconds
        )
    assert finished.status is None
    eventually(lambda: child_is_gone(tmp_path))


async def test_a_child_left_behind_is_killed_and_not_waited_for(tmp_path):
    finished = await process.run_python("-c", SPAWN, folder=tmp_path, timeout=600)
    assert finished.status == 0
    eventually(lambda: child_is_gone(tmp_path))


async def test_only_the_end_of_a_flood_of_output_is_kept(tmp_path):
    flood = "print('x' * 20_000_000, 'end')"
    finished = await process.run_python("-c", flood, folder=tmp_path, timeout=120)
    assert finished.output.endswith("x end\n")
    assert len(finished.output) < 200_000
