"""Tool calls in a run: side by side, with quoted arguments, with files, and with remarks."""

import asyncio
from typing import Literal

import pytest
from pydantic import BaseModel

from atlas_core import Document, Image, errors, events, tool
from atlas_core.providers.scripted import Call, Fail, Say
from atlas_core.store import conversations
from tests.support.mcp_server import COMMAND
from tests.support.provider import PROTOCOLS
from tests.support.runs import assert_paired, until

PNG = b"\x89PNG\r\n\x1a\n and its pixels"
PDF = b"%PDF-1.7 and its pages"


def results(request):
    return [message.text for message in request.messages if message.role == "tool"]


def reads(*names):
    return [Call("read", {"name": name}) for name in names]


class Shelf:
    """A reader that waits until its name is released, and a writer."""

    def __init__(self, *released):
        self.released, self.log = set(released), []

    @tool(parallel=True)
    async def read(self, name: str) -> str:
        self.log.append(f"+{name}")
        await until(lambda: name in self.released)
        self.log.append(f"-{name}")
        return name

    @tool
    def write(self) -> str:
        self.log.append("write")
        return "written"


async def test_marked_neighbours_run_together_and_their_results_stay_in_order(serve_provider, rig):
    shelf = Shelf("b", "c")
    a = serve_provider(Say(calls=[*reads("a", "b"), Call("write"), *reads("c")]), "Done")
    run = asyncio.create_task(rig(a, tools=[shelf.read, shelf.write]).run())
    await until(lambda: "-b" in shelf.log)
    shelf.released.add("a")
    await run
    assert shelf.log == ["+a", "+b", "-b", "-a", "write", "+c", "-c"]
    assert results(a.requests[1]) == ["a", "b", "written", "c"]


async def test_a_repeat_is_judged_after_the_results_of_its_parallel_neighbours(serve_provider, rig):
    shelf = Shelf("a", "b")
    again = Say(calls=reads("a"))
    a = serve_provider(again, again, Say(calls=reads("b", "a")), "Done")
    await rig(a, tools=[shelf.read]).run()
    # Without the new result of "b", the third read of "a" would be refused.
    assert results(a.requests[-1])[2:] == ["b", "a"]


async def test_refused_calls_keep_their_place_among_parallel_ones(serve_provider, rig):
    shelf = Shelf(*"abcd")
    a = serve_provider(Say(calls=[*reads("a", "b"), Call("read"), *reads("c", "d")]))
    with pytest.raises(errors.MaxStepsExceededError) as caught:
        await rig(a, tools=[shelf.read], agent={"max_tool_calls": 3}).run()
    assert [step.outcome for step in caught.value.steps[1:]] == ["ok", "ok", "invalid", "ok"]
    assert "+d" not in shelf.log


@pytest.mark.parametrize("ending", ["cancelled", "died"])
async def test_an_interrupted_run_says_which_parallel_calls_ran(
    serve_provider, rig, monkeypatch, ending
):
    monkeypatch.setattr(conversations, "LEASE", 0.2)
    shelf = Shelf("a", "c")
    a = serve_provider(Say(calls=[*reads("a", "b", "c"), Call("write")]), "Done")
    atlas = rig(a, tools=[shelf.read, shelf.write])
    if ending == "died":
        monkeypatch.setattr(atlas.runner.conversations, "renew", lambda *_: None)
    run = asyncio.create_task(atlas.run(conversation="c"))
    await until(lambda: "-c" in shelf.log and len(atlas.stored()) == 4)
    if ending == "cancelled":
        run.cancel()
    await rig(a).run("Well?", conversation="c")
    run.cancel()
    await asyncio.gather(run, return_exceptions=True)
    first, second, third, last = results(a.requests[1])
    assert (first, "unknown" in second, "Not run" in last) == ("a", True, True)
    assert third == "c" if ending == "cancelled" else "unknown" in third
    assert_paired(a.requests[1].messages)


class Place(BaseModel):
    floor: int
    room: str


@pytest.mark.parametrize(
    ("kind", "written", "expected"),
    [
        (int, "4", 4),
        (float, "-2.5", -2.5),
        (bool, "true", True),
        (bool, "False", False),
        (int | None, "null", None),
        (Literal[1, 2], "2", 2),
        (list[str], '["a", "4"]', ["a", "4"]),
        (list[int], ["1", 2], [1, 2]),
        (tuple[int, str], ["1", "2"], (1, "2")),
        (dict[str, int], '{"a": "1"}', {"a": 1}),
        (Place | None, '{"floor": "2", "room": "7"}', Place(floor=2, room="7")),
        (str, "4", "4"),
        (str, '["a"]', '["a"]'),
        (str | None, "null", "null"),
        (int | str, "4", "4"),
        (object, "4", "4"),
        (int, "four", ...),
        (int, "4.5", ...),
        (int, "true", ...),
        (float, "NaN", ...),
        (list[str], "a", ...),
    ],
)
async def test_a_quoted_argument_is_read_as_its_type(serve_provider, rig, kind, written, expected):
    got, asked = [], []

    @tool(approval=True)
    def take(value: kind) -> None:
        got.append(value)

    atlas = rig(serve_provider(Call("take", {"value": written}), "Done"), tools=[take])
    run = await atlas.run(approve=lambda request: asked.append(request.arguments) or True)
    if expected is ...:
        assert (got, asked, run.steps[1].outcome) == ([], [], "invalid")
    else:
        assert [(type(value), value) for value in got] == [(type(expected), expected)]
        assert asked == [run.steps[1].arguments]


async def test_an_mcp_tool_gets_unquoted_arguments_and_its_image_reaches_the_model(
    serve_provider, rig
):
    calls = [Call("files__add", {"a": "2", "b": "3"}), Call("files__draw")]
    a = serve_provider(Say(calls=calls), "Done", protocol="anthropic")
    agent = {"tools": ["files.*"], "allow": ["files.*"]}
    await rig(a, agent=agent, mcp={"files": {"command": COMMAND}}).run()
    added, drawn = a.requests[1].messages[-2:]
    assert (added.text, drawn.images) == ("5", (Image(b"picture"),))


def returning(result):
    return tool(lambda: result, name="look")


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_tool_s_files_reach_the_model_the_events_and_the_store(
    serve_provider, rig, protocol
):
    files = (Image(PNG), Document(PDF, name="a.pdf"))
    a = serve_provider(Call("look"), "A cat", protocol=protocol)
    atlas = rig(a, tools=[returning(["Here:", *files, {"pages": 1}])])
    run = await atlas.run(conversation="c")
    sent = a.requests[1].messages
    assert [image.data for message in sent for image in message.images] == [PNG]
    assert [document.data for message in sent for document in message.documents] == [PDF]
    (finished,) = atlas.heard(events.ToolFinished)
    assert (finished.result, finished.attachments) == ('Here:\n{"pages":1}', files)
    assert run.steps[1].attachments == atlas.stored()[2].message.content[1:3] == files


@pytest.mark.parametrize(
    ("result", "files", "text"),
    [
        (PNG, (Image(PNG),), ""),
        (Image(b"\xff\xd8\xff photo"), (Image(b"\xff\xd8\xff photo", "image/jpeg"),), ""),
        (Image(b"<svg/>", "image/svg+xml"), (), "left out"),
        (Image(b""), (), "empty"),
        (Image("cat.png"), (), "takes the file's bytes"),
        (Image(PNG + bytes(20 * 2**20)), (), "20 MiB"),
        (["a", 1], (), '["a",1]'),
    ],
)
async def test_only_files_that_models_take_are_passed_on(serve_provider, rig, result, files, text):
    run = await rig(serve_provider(Call("look"), "Done"), tools=[returning(result)]).run()
    assert run.steps[1].attachments == files
    assert text in run.steps[1].result


async def test_a_model_that_refuses_a_tool_s_image_gets_a_note(serve_provider, rig):
    a = serve_provider(Call("look"), Fail("invalid_request"), "I cannot see it")
    assert (await rig(a, tools=[returning(Image(PNG))]).run()).text == "I cannot see it"
    assert not any(message.images for message in a.requests[2].messages)
    assert "left out" in results(a.requests[2])[0]


async def test_the_oldest_files_make_room_for_new_ones(serve_provider, rig):
    a = serve_provider(Call("look"), Call("look"), "Done", protocol="anthropic")
    await rig(a, tools=[returning(Image(PNG + bytes(11 * 2**20)))]).run()
    assert [len(m.images) for m in a.requests[2].messages if m.role == "tool"] == [0, 1]


async def test_a_remark_follows_the_result_and_is_logged_as_a_warning(serve_provider, rig):
    @tool
    def search(q: str) -> str:
        raise LookupError(f"nothing on {q}")

    a = serve_provider(*(Call("search", {"q": q}) for q in ("cats", "a cat", "kittens")), "No idea")
    atlas = rig(a, tools=[search])
    await atlas.run()
    assert "nothing on kittens\n[Note: you called search" in results(a.requests[3])[-1]
    assert [event.kind for event in atlas.heard(events.LoopDetected)] == ["warned"]
