"""The limits on tools, each met in an agent's run."""

import os
from pathlib import Path

from atlas_core.messages import Image
from atlas_core.providers.scripted import Call
from benchmarks.limits.cases import MIB, Refused, limit, opened, result_of
from tests.support.mcp_server import COMMAND


def _calling(stack, name, files=None, tools=None, **arguments):
    workspace = Path(os.environ["ATLAS_HOME"]) / "workspace"
    workspace.mkdir()
    for file, text in (files or {}).items():
        (workspace / file).write_text(text)
    _, atlas = opened(stack, Call(name, arguments), "Done")
    agent = atlas.agent("helper")
    return lambda: result_of(agent.run("Go", tools=tools or [name], approve=lambda _: True))


@limit("A tool's result: characters", 20_000, says="first 20,000", past=(20_001, 100_000_000))
def result(stack, size):
    def fetch() -> str:
        """Fetch a page."""
        return "x" * size

    call = _calling(stack, "fetch", tools=[fetch])
    return lambda: len(call()) == size


@limit("A tool's files: bytes", 20 * MIB, says="limit is 20 MiB")
def files(stack, size):
    image = Image(b"\x89PNG\r\n".ljust(size), "image/png")

    def draw() -> Image:
        """Draw a picture."""
        return image

    provider, atlas = opened(stack, Call("draw"), "Done")

    def attempt():
        result = result_of(atlas.agent("helper").run("Go", tools=[draw]))
        if "left out" in result:
            raise Refused(result)
        return provider.requests[1].messages[-1].images == (image,)

    return attempt


@limit("list_files: files", 300, says="first 300", past=(301, 30_000))
def list_files(stack, size):
    call = _calling(stack, "list_files", dict.fromkeys(map(str, range(size)), ""))
    return lambda: len(call().splitlines()) == size


@limit("read_file: bytes of short lines", 200_000, 10 * MIB, says="limit of 10 MiB")
def read_file(stack, size):
    text = "x\n" * (size // 2) + "x" * (size % 2)
    call = _calling(stack, "read_file", {"a": text}, path="a", start_line=size // 2)
    return lambda: call() == "x\n"


@limit("write_file: characters", 50_000, 1_000_000, says="1000000")
def write_file(stack, size):
    call = _calling(stack, "write_file", path="a", content="x" * size)
    return lambda: f"Wrote {size:,} characters" in call()


@limit("search_code: matches", 100, says="first 100", past=(101, 1_000_000))
def matches(stack, size):
    call = _calling(stack, "search_code", {"a": "found\n" * size}, pattern="found")
    return lambda: len(call().splitlines()) == size


@limit("search_code: letters that (a+)+b backtracks over", 15, says="after 5 s", past=(100,))
def backtracking(stack, size):
    call = _calling(stack, "search_code", {"a": "a" * size}, pattern="(a+)+b")
    return lambda: call() == "No matches."


@limit("run_tests: seconds asked for", 300, says="300")
def test_seconds(stack, size):
    call = _calling(stack, "run_tests", {"test_a.py": "def test_a(): pass"}, timeout=size)
    return lambda: "The tests passed." in call()


@limit("run_tests: seconds of printing, with 10 allowed", says="timed out", past=(1_000,))
def test_output(stack, size):
    test = (
        "import time\ndef test_a(capsys):\n  with capsys.disabled():\n"
        f"    end = time.time() + {size}\n    while time.time() < end: print('x' * 1000)"
    )
    return _calling(stack, "run_tests", {"test_a.py": test}, timeout=10)


@limit("calculator: characters", 1_000, says="1000")
def expression(stack, size):
    call = _calling(stack, "calculator", expression="+".join("1" * (size // 2)).ljust(size))
    return lambda: call() == str(size // 2)


@limit("calculator: digits", 1_000, says="1,000 digits", past=(1_001, 10**12))
def digits(stack, size):
    call = _calling(stack, "calculator", expression=f"10 ** {size - 1}")
    return lambda: len(call()) == size


@limit("error_summary: minutes", 43_200, says="43200")
def minutes(stack, size):
    call = _calling(stack, "error_summary", minutes=size)
    return lambda: f"{size} minutes" in call()


@limit("An MCP server: tools", 1_000, says="more than 1,000 tools")
def server_tools(stack, size):
    server = {"command": [*COMMAND, "tools", str(size)]}
    helper = {"chain": "default", "tools": ["many.*"], "allow": ["many.*"]}
    call = Call(f"many__tool{size - 1}")
    _, atlas = opened(stack, call, "Done", mcp={"many": server}, agents={"helper": helper})
    return lambda: result_of(atlas.agent("helper").run("Go")) == "Done"
