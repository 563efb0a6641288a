"""Agents that a program defines, their options, typed output, and a caller's mistakes."""

import asyncio
import json
import subprocess
import sys
import threading
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from atlas_core import Atlas, JsonFormat, ToolContext, ToolSpec, errors, events, tool
from atlas_core.library.options import RunOptions, TextOptions
from atlas_core.providers.scripted import Call, Hang, Say
from atlas_core.settings import AgentSettings
from tests.support.app import save_settings
from tests.support.provider import PROTOCOLS, chain_settings

pytestmark = pytest.mark.usefixtures("home")


class Item(BaseModel):
    name: str


class Tree(BaseModel):
    children: list["Tree"]


@dataclass
class Point:
    x: int


class Colour(Enum):
    RED = "red"


@tool
def find(name: str, context: ToolContext[dict]) -> str:
    """Find a thing."""
    return context.deps[name]


def test_an_agent_in_code_follows_the_saved_chains_and_budgets(serve_provider):
    a, b = serve_provider(Call("find", {"name": "key"}), "From A"), serve_provider("From B")
    heard = []
    with Atlas(listeners=[heard.append]) as atlas:

        def save(settings):
            save_settings(settings)
            atlas.engine.refresh()

        save(chain_settings(a))
        agent = atlas.agent("support", instructions="Be kind.", chain="default", tools=[find])
        run = agent.run("Hi", timeout=30, deps={"key": "under the mat"})
        assert (run.text, run.steps[1].result) == ("From A", "under the mat")
        assert a.requests[0].messages[0].text == "Be kind."
        save(chain_settings(b))
        assert agent.run("Hi").text == "From B"
        budget = {"per": "agent", "only": ["support"], "tokens": 1, "period": "day"}
        save(chain_settings(b, budgets={"small": budget}))
        with pytest.raises(errors.BudgetExceededError):
            agent.run("Hi")
        assert "support" not in atlas.settings.agents
    assert {e.scope.agent for e in heard if isinstance(e, events.Attempt)} == {"support"}


def test_a_run_overrules_its_agent_which_overrules_the_settings(serve_provider):
    a = serve_provider("Hi")
    saved = {"instructions": "Saved.", "tools": ["calculator"], "seed": 1, "top_p": 0.1}
    with Atlas(chain_settings(a, agents={"helper": saved | {"temperature": 0.1}})) as atlas:
        agent = atlas.agent("helper", tools=iter([find]), top_p=0.2, temperature=0.2)
        for _ in range(2):
            agent.run(
                "Hi",
                instructions="Now.",
                tools=["current_time"],
                temperature=0,
                stop="END",
                extra_body={"top_k": 3},
            )
        atlas.agent("helper").run("Hi")
        with pytest.raises(errors.AgentNotFoundError):
            atlas.agent("unsaved")
        with pytest.raises(errors.ChainNotFoundError):
            atlas.agent("unsaved", chain="missing")
    changed, plain = (request.json for request in a.requests[1:])
    names = ("seed", "top_p", "temperature", "stop", "top_k")
    assert [changed[name] for name in names] == [1, 0.2, 0, ["END"], 3]
    assert [plain.get(name) for name in names] == [1, 0.1, 0.1, None, None]
    assert changed["messages"][0]["content"] == "Saved.\n\nNow."
    assert {each["function"]["name"] for each in changed["tools"]} == {"find", "current_time"}


def test_runs_and_the_settings_take_every_option_of_text():
    assert TextOptions.__optional_keys__ <= RunOptions.__optional_keys__
    per_call = {"user", "images", "documents", "json_format"}
    assert TextOptions.__optional_keys__ - per_call <= set(AgentSettings.model_fields)


def test_a_forced_tool_holds_for_the_first_call_only(serve_provider):
    a = serve_provider(Call("current_time"), "Noon")
    with Atlas(chain_settings(a)) as atlas:
        atlas.agent("clock", tools=["current_time"], tool_choice="required").run("Time?")
    assert [request.json.get("tool_choice") for request in a.requests] == ["required", None]


def test_a_run_s_timeout_covers_its_models_and_its_tools(serve_provider):
    async def stuck() -> None:
        await asyncio.Event().wait()

    a = serve_provider(Hang(), Call("stuck"), "It is unknown")
    with Atlas(chain_settings(a)) as atlas:
        agent = atlas.agent("slow", tools=[stuck], timeout=1.5)
        with pytest.raises(errors.ProviderTimeoutError):
            agent.run("Hi")
        with pytest.raises(errors.ProviderTimeoutError, match=r"^The run reached its timeout"):
            agent.run("Hi", conversation="c")
        agent.run("Well?", conversation="c", timeout=60)
    assert "outcome is unknown" in a.requests[-1].messages[-2].text


def test_a_run_s_timeout_ends_its_wait_for_the_conversation(serve_provider):
    release = threading.Event()
    a = serve_provider(Say("Hi", delay=release))
    with Atlas(chain_settings(a)) as atlas:
        agent = atlas.agent("any", conversation="c")
        with agent.stream("First") as first:
            a.wait_for(requests=1)
            with pytest.raises(errors.RunTimeoutError):
                agent.run("Second", timeout=0.1)
            release.set()
            assert list(first)


@pytest.mark.parametrize(
    ("output", "answer", "value"),
    [
        (Item, '{"name": "a"}', Item(name="a")),
        (Point, '```json\n{"x": 1}\n```', Point(1)),
        (dict[str, int], '{"result": 1}', {"result": 1}),
        (list[Item], '{"result": [{"name": "a"}]}', [Item(name="a")]),
        (list[Item], '[{"name": "a"}]', [Item(name="a")]),
        (list[Tree], '{"result": [{"children": []}]}', [Tree(children=[])]),
        (Item | None, '{"result": null}', None),
        (Item | Point, '{"result": {"x": 1}}', Point(1)),
        (tuple[date, Colour], '{"result": ["2030-01-02", "red"]}', (date(2030, 1, 2), Colour.RED)),
        (Literal["yes", "no"], '{"result": "no"}', "no"),
        (Annotated[int, Field(gt=0)], '{"result": 3}', 3),
        (bool, "false", False),
        (str, "Plain words", "Plain words"),
        (None, "Plain words", "Plain words"),
    ],
)
def test_output_is_any_type_that_pydantic_reads(serve_provider, output, answer, value):
    with Atlas(chain_settings(serve_provider(answer))) as atlas:
        with atlas.stream("default", "Hi", output=output) as stream:
            assert "".join(stream) == answer
        results = [
            stream.reply,
            atlas.text("default", "Hi", output=output),
            atlas.agent("assistant").run("Hi", output=output),
            atlas.agent("assistant", output=output).run("Hi"),
        ]
    assert [result.output for result in results] == [value] * 4


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_provider_is_asked_for_an_object_that_holds_the_list(serve_provider, protocol):
    a = serve_provider('{"result": []}', protocol=protocol)
    with Atlas(chain_settings(a)) as atlas:
        assert atlas.text("default", "Hi", output=list[Item]).output == []
    sent = a.requests[0].json
    schema = {
        "openai_chat": lambda: sent["response_format"]["json_schema"]["schema"],
        "openai_responses": lambda: sent["text"]["format"]["schema"],
        "anthropic": lambda: sent["output_config"]["format"]["schema"],
        "gemini": lambda: sent["generationConfig"]["responseJsonSchema"],
    }[protocol]()
    assert (schema["type"], schema["properties"]["result"]["type"]) == ("object", "array")
    assert '"name"' in json.dumps(schema)


def test_text_asks_again_for_an_answer_that_does_not_fit(serve_provider):
    a = serve_provider("Sure!", '{"name": 1}', '{"name": "a"}', "Never")
    with Atlas(chain_settings(a, model={"input_price": 1.0, "output_price": 1.0})) as atlas:
        reply = atlas.text("default", "Hi", output=Item)
        assert (reply.output, len(reply.attempts)) == (Item(name="a"), 3)
        assert reply.cost == sum(attempt.cost for attempt in reply.attempts) > Decimal(0)
        assert {attempt.scope.run_id for attempt in reply.attempts} == {reply.request_id}
        assert "name: Input should be a valid string" in a.requests[2].messages[-1].text
        with pytest.raises(errors.OutputValidationError, match="not valid JSON"):
            atlas.text("default", "Hi", output=Item)
    assert a.count == 6


def test_a_run_checks_the_schema_of_its_json_format(serve_provider):
    a = serve_provider("{}", '{"n": 1}')
    wanted = JsonFormat({"type": "object", "required": ["n"]}, name="count")
    with Atlas(chain_settings(a)) as atlas:
        assert atlas.agent("assistant").run("Hi", json_format=wanted).output == {"n": 1}
        with pytest.raises(TypeError, match="no ToolSpec"):
            atlas.agent("assistant").run("Hi", tools=[ToolSpec("f", "", {})])
    assert a.requests[0].json["response_format"]["json_schema"]["name"] == "count"


MISTAKES = [
    {"json_format": Item},
    {"json_format": JsonFormat(Item)},
    {"json_format": {"type": "object"}},
    {"json_format": JsonFormat(), "output": Item},
    {"output": Item(name="a")},
    {"output": {"type": "object"}},
    {"output": "Item"},
    {"output": threading.Thread},
    {"temperature": "0.2"},
    {"temperature": float("nan")},
    {"top_p": True},
    {"seed": 1.5},
    {"timeout": "30"},
    {"timeout": 0},
    {"stop": [1]},
    {"tools": find},
    {"tools": "calculator"},
    {"tools": [{"type": "function"}]},
    {"tool_choice": {"type": "function"}},
    {"parallel_tool_calls": "no"},
    {"instructions": ["Be kind."]},
    {"reasoning_effort": 3},
    {"images": 3},
    {"images": [b"pixels"]},
    {"documents": "a.pdf"},
    {"user": 7},
    {"max_output_tokens": "100"},
    {"extra_body": "top_k=1"},
    {"temprature": 0.2},
]


def test_a_caller_s_mistake_gets_a_plain_error_that_names_the_option(serve_provider):
    a, heard = serve_provider("Hi"), []
    with Atlas(chain_settings(a), listeners=[heard.append]) as atlas:
        calls = (
            lambda **options: atlas.text("default", "Hi", **options),
            lambda **options: list(atlas.stream("default", "Hi", **options)),
            lambda **options: atlas.agent("assistant").run("Hi", **options),
            lambda **options: atlas.agent("assistant", **options).run("Hi"),
        )
        for options in MISTAKES:
            for call in calls:
                with pytest.raises((TypeError, errors.InvalidRequestError)) as caught:
                    call(**options)
                assert next(iter(options)) in str(caught.value), options
                assert "provider" not in str(caught.value).lower()
        for call in (
            lambda: atlas.text(["default"], "Hi"),
            lambda: atlas.image("default", 3),
            lambda: atlas.image("default", "A cat", count="2"),
            lambda: atlas.speech("default", "Hi", voice=1),
            lambda: atlas.embed("default", 3),
            lambda: atlas.embed("default", "Hi", dimensions="8"),
            lambda: atlas.transcribe("default", 3),
        ):
            with pytest.raises(TypeError, match="It was given"):
                call()
    assert (a.count, heard) == (0, [])


TYPED = """
from typing import Any, assert_type
from pydantic import BaseModel
from atlas_core import AsyncAtlas, Atlas, Reply, Run, ToolContext

class Item(BaseModel):
    name: str

def blocking(atlas: Atlas, context: ToolContext[Item], bare: ToolContext, any_run: Run) -> Reply:
    assert_type(atlas.text("default", "Hi", output=list[Item], seed=1).output, list[Item])
    assert_type(atlas.text("default", "Hi").output, str)
    assert_type(atlas.agent("a").run("Hi", output=Item).output, Item)
    assert_type(atlas.agent("a").run("Hi").output, Any)
    assert_type(atlas.agent("a", output=Item).run("Hi").output, Item)
    assert_type(atlas.agent("a").stream("Hi", output=int).run, Run[int] | None)
    assert_type(context.deps, Item)
    assert_type(bare.deps, Any)
    atlas.text("default", "Hi", output=Item | None)
    atlas.text("default", "Hi", json_format=Item)  # type: ignore[call-overload]
    return atlas.text("default", "Hi", output=Item)

async def awaited(atlas: AsyncAtlas) -> None:
    assert_type((await atlas.text("default", "Hi", output=dict[str, int])).output, dict[str, int])
    assert_type((await atlas.agent("a").run("Hi", output=list[Item])).output, list[Item])
"""


def test_a_type_checker_knows_the_output_s_type(tmp_path):
    (tmp_path / "program.py").write_text(TYPED)
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", tmp_path / "program.py"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_stop_and_allow_take_a_list_of_strings(serve_provider):
    @tool(approval="It ships.")
    def ship() -> str:
        return "Shipped."

    a = serve_provider(Call("ship"), "Done")
    with Atlas(chain_settings(a)) as atlas:
        atlas.agent("assistant", tools=[ship], allow=["ship"]).run("Hi", stop=["END", "FIN"])
    assert a.requests[1].tool_results == ("Shipped.",)
    assert a.requests[1].json["stop"] == ["END", "FIN"]
