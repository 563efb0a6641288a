import asyncio
import os
import re

import pytest

from atlas_core.agents.tools.builtin import files


@pytest.fixture
def workspace(bench):
    bench.context.workspace.mkdir()
    return bench.context.workspace


@pytest.fixture
def outside(workspace):
    """A file in a folder whose name begins like the workspace's, and links that lead to it."""
    secret = workspace.with_name("workspace-other") / "secret.txt"
    secret.parent.mkdir()
    secret.write_text("classified")
    (workspace / "file-link").symlink_to(secret)
    (workspace / "folder-link").symlink_to(secret.parent)
    (workspace / "dangling").symlink_to(secret.with_name("new.txt"))
    (workspace / "loop").symlink_to("loop")
    return secret


async def test_the_workspace_is_seeded_once(bench):
    listings = await asyncio.gather(*(bench.use("list_files") for _ in range(4)))
    assert set(listings) == {"README.md\nbasket.py\ntest_basket.py"}
    (bench.context.workspace / "README.md").unlink()
    assert await bench.use("list_files") == "basket.py\ntest_basket.py"


async def test_what_is_written_reads_back_exactly(bench, workspace):
    content = "naïve\r\n\ttext\n"
    await bench.use("write_file", path="new/folder/a.txt", content=content)
    assert (workspace / "new/folder/a.txt").read_bytes() == content.encode()
    assert await bench.use("read_file", path="new/../new/folder/a.txt") == content
    assert await bench.use("list_files", path="new") == "new/folder/a.txt"


async def test_a_rewritten_file_keeps_its_mode_and_a_link_inside_stays_a_link(bench, workspace):
    (workspace / "run.sh").touch(0o700)
    (workspace / "link").symlink_to("run.sh")
    await bench.use("write_file", path="link", content="true")
    assert (workspace / "run.sh").read_text() == "true"
    assert os.access(workspace / "run.sh", os.X_OK)


@pytest.mark.parametrize(
    "path",
    [
        "../workspace-other/secret.txt",
        "{absolute}",
        "file-link",
        "folder-link/secret.txt",
        "folder-link/new.txt",
        "dangling",
        "missing/../file-link",
        "loop/../file-link",
    ],
)
async def test_no_path_leads_out_of_the_workspace(bench, outside, path):
    path = path.format(absolute=outside)
    assert "outside the workspace" in await bench.problem("read_file", path=path)
    assert "outside the workspace" in await bench.problem("write_file", path=path, content="x")
    assert [file.read_text() for file in outside.parent.iterdir()] == ["classified"]


async def test_a_link_made_while_approval_was_awaited_is_not_followed(bench, workspace, outside):
    write, arguments = await bench.find("write_file"), {"path": "late", "content": "x"}
    assert await bench.problem(write, **arguments) is None
    (workspace / "late").symlink_to(outside)
    with pytest.raises(Exception, match="outside the workspace"):
        await write.run(arguments, bench.context)


async def test_searching_and_listing_follow_no_link_out(bench, workspace, outside):
    os.mkfifo(workspace / "pipe")
    assert await bench.use("search_code", pattern="classified") == "No matches."
    assert await bench.use("list_files") == "There are no files."
    assert "no file" in await bench.use("read_file", path="pipe")


async def test_a_long_file_is_read_whole_in_parts(bench, workspace):
    content = "".join(f"line {number}\n" for number in range(5000))
    (workspace / "long.txt").write_text(content)
    read, start = "", 1
    while more := re.search(
        r"\[Truncated.*=(\d+)\.\]$",
        part := await bench.use("read_file", path="long.txt", start_line=start),
    ):
        read, start = read + part[: more.start()], int(more[1])
    assert start > 1
    assert read + part == content


async def test_files_that_cannot_be_read_are_refused_with_the_cause(bench, workspace):
    (workspace / "image").write_bytes(b"\x89PNG\0")
    (workspace / "huge").touch()
    os.truncate(workspace / "huge", 2**30)
    assert "not a UTF-8 text file" in await bench.use("read_file", path="image")
    assert "over the limit of 10 MiB" in await bench.use("read_file", path="huge")
    assert "not a valid path" in await bench.use("read_file", path="a\0b")
    assert "is a folder" in await bench.use("write_file", path=".", content="")
    assert (
        await bench.use("search_code", pattern="PNG") == "[huge was not searched: it is too large.]"
    )


async def test_a_search_gives_file_line_and_text(bench, workspace):
    (workspace / "re.py").write_text("x = 1\ndef größe(a):\n", encoding="utf-8")
    assert await bench.use("search_code", pattern=r"def \w+ße") == "re.py:2: def größe(a):"
    as_text = await bench.use("search_code", pattern="größe(")
    assert as_text.startswith("[Searched as plain text")
    assert as_text.endswith("\nre.py:2: def größe(a):")


async def test_a_search_with_many_long_matches_is_cut_and_says_so(bench, workspace):
    (workspace / "many.txt").write_text(("語" * 1000 + "needle\n") * 500, encoding="utf-8")
    lines = (await bench.use("search_code", pattern="needle")).splitlines()
    assert lines[0].startswith("many.txt:1: ")
    assert lines[99].endswith("needle")
    assert "Only the first 100" in lines[100]


async def test_a_pattern_that_would_take_for_ever_is_stopped(bench, workspace, monkeypatch):
    monkeypatch.setattr(files, "SEARCH_SECONDS", 0.5)
    (workspace / "a.txt").write_text("a" * 100 + "!")
    assert "simpler pattern" in await bench.use("search_code", pattern="(a+)+$")
