"""Each protocol's rules for a history, as its real servers enforce them."""

import json
import re
from itertools import pairwise

from atlas_core.providers.scripted import Raw


def enforcing(step, *, signature, mistral=False):
    """A step that answers 400 to a history which breaks a rule, or has others' signatures."""

    def answer(received):
        try:
            RULES[received.protocol](received.json, mistral)
            foreign = set(received.signatures) - {signature, "skip_thought_signature_validator"}
            assert not foreign, f"foreign state: {foreign}"
        except (AssertionError, KeyError, ValueError) as broken:
            return Raw(400, {"error": {"message": f"A rule is broken: {broken!r}"}})
        return step(received)

    return answer


def check_calls(ids, names, pattern):
    assert len(set(ids)) == len(ids), "ids repeat"
    assert all(re.fullmatch(pattern, each) for each in ids), f"bad id in {ids}"
    assert all(re.fullmatch(r"[\w-]{1,64}", each) for each in names), f"bad name in {names}"


def openai_chat(body, mistral):
    waiting, calls = [], []
    for turn in body["messages"]:
        if turn["role"] == "tool":
            waiting.remove(turn["tool_call_id"])
            continue
        assert not waiting, "a call has no result"
        assert turn["content"] or turn.get("tool_calls"), "empty turn"
        calls += turn.get("tool_calls", [])
        waiting = [call["id"] for call in turn.get("tool_calls", [])]
    assert not waiting, "a call has no result"
    assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in calls)
    pattern = "[A-Za-z0-9]{9}" if mistral else ".{1,40}"
    check_calls([call["id"] for call in calls], [c["function"]["name"] for c in calls], pattern)
    assert "tools" in body or "tool_choice" not in body, "tool_choice without tools"
    if mistral:
        orders = set(pairwise(turn["role"] for turn in body["messages"]))
        assert not orders & {("tool", "user"), ("user", "user"), ("assistant", "assistant")}


def openai_responses(body, _):
    items = body["input"]
    calls = [item for item in items if item.get("type") == "function_call"]
    results = [item["call_id"] for item in items if item.get("type") == "function_call_output"]
    assert sorted(results) == sorted(call["call_id"] for call in calls), "unpaired call"
    check_calls(results, [call["name"] for call in calls], r"[\w-]{1,64}")
    assert all(isinstance(json.loads(call["arguments"]), dict) for call in calls)
    for item, following in pairwise([*items, {}]):
        if item.get("type") == "reasoning":
            assert item["encrypted_content"], "nothing is stored"
            assert following.get("id"), "reasoning without its following item"


def alternating(turns, roles):
    assert [turn["role"] for turn in turns] == [roles[i % 2] for i in range(len(turns))]


def anthropic(body, _):
    turns = body["messages"]
    alternating(turns, ("user", "assistant"))
    calls = []
    for turn, following in pairwise([*turns, {"content": []}]):
        assert turn["content"], "empty turn"
        assert all(each["text"].strip() for each in turn["content"] if each["type"] == "text")
        kinds = [each["type"] for each in turn["content"]]
        assert "thinking" not in kinds or kinds[0] == "thinking", "thinking must come first"
        made = [each for each in turn["content"] if each["type"] == "tool_use"]
        answered = [each.get("tool_use_id") for each in following["content"]]
        assert answered[: len(made)] == [each["id"] for each in made], "results must come first"
        assert not any(answered[len(made) :]), "a result has no call"
        calls += made
    check_calls([call["id"] for call in calls], [call["name"] for call in calls], r"[\w-]{1,64}")
    assert body.get("tools") or not calls, "tool_use needs tools"


def gemini(body, _):
    turns = body["contents"]
    alternating(turns, ("user", "model"))
    for turn, following in pairwise([*turns, {"parts": []}]):
        assert turn["parts"], "empty turn"
        assert {"text": ""} not in turn["parts"], "empty text"
        made = [part for part in turn["parts"] if "functionCall" in part]
        answered = [p["functionResponse"] for p in following["parts"] if "functionResponse" in p]
        assert [r["name"] for r in answered] == [part["functionCall"]["name"] for part in made]
        assert all(isinstance(each["response"], dict) for each in answered)
        assert not made or made[0]["thoughtSignature"], "unsigned call"


RULES = {rules.__name__: rules for rules in (openai_chat, openai_responses, anthropic, gemini)}
