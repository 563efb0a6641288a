"""The comparison still fits the product. Nothing here is timed, and no peer is needed."""

import asyncio
import json
import sys

import pytest

from benchmarks.comparison import chat, gateway
from benchmarks.comparison.bench import Bench
from benchmarks.comparison.bodies import agent_turn
from benchmarks.comparison.report import Goal, paired

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The comparison reads /proc.")


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path, rounds=1)
    with bench.provider():
        yield bench


@pytest.mark.parametrize("library", ["bare", "plain", "atlas", "atlas_blocking"])
def test_every_measured_call_reaches_the_provider(bench, library):
    with bench.worker(library) as worker:
        worker.ask("calls", setup=bench.setup("healthy", "whole", budget=True), count=3)
        worker.ask("chunks", setup=bench.setup("burst", "streamed"), count=2)
    assert (bench.requests("whole"), bench.requests("streamed")) == (3, 2)


@pytest.mark.parametrize(("library", "ending"), [("plain", "wrong"), ("atlas", "right")])
def test_a_fragment_passed_off_as_the_answer_is_told_from_an_error(bench, library, ending):
    with bench.worker(library) as worker:
        [[call]] = worker.ask(
            "outages", rows=[(bench.setup("cut"), True)], seconds=0.5, patience=60
        )
    assert call["ending"] == ending


def test_the_chat_page_answers_the_benchmarks_tabs(bench, monkeypatch):
    monkeypatch.setattr(chat, "_LENGTHS", {"short": 2, "long": 4})
    assert "Drawing the chat page" in chat.conversation(bench).table


def test_an_agents_turn_has_the_size_that_the_docs_state():
    body = json.loads(turn := agent_turn())
    results = [message for message in body["messages"] if message["role"] == "tool"]
    assert (round(len(turn), -4), len(results), len(body["tools"])) == (450_000, 100, 30)


@pytest.mark.parametrize("translated", [False, True])
def test_the_gateway_answers_an_agents_turn_from_its_primary(bench, translated):
    with gateway.atlas_for(bench, bench.setup("healthy", "turn", translated=translated)) as server:
        asyncio.run(gateway.ask_once(server, agent_turn()))
    assert (bench.requests("turn"), bench.requests("turn-backup")) == (1, 0)


def test_a_goal_is_judged_by_the_median_of_paired_rounds():
    ratios = paired([1, 9, 30], [2, 10, 10])
    assert Goal("Cost", "httpx", ratios, 0.8).row()[2:] == ["0.90 ×", "0.50–3.00", "**missed**"]
    assert Goal("Rate", "httpx", ratios, 0.9).row()[-1] == "met"
