"""The Chat Completions requests that the gateways are given."""

import json
from random import Random
from typing import Any

from benchmarks.comparison.contenders import PROMPT

_TOOLS = 30
_WORDS = (
    *("request", "retry", "timeout", "budget", "stream", "client", "result", "config", "value"),
    *("handler", "buffer", "index", "session", "message", "attempt", "window", "queue", "path"),
)


def one_line(**options: Any) -> bytes:
    return _encoded({"messages": [{"role": "user", "content": PROMPT}], **options})


def agent_turn(calls: int = 100, **options: Any) -> bytes:
    """A coding agent's turn: 30 tools, and `calls` tool calls with results. 100 make 450 KB."""
    random = Random(0)
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": _prose(random, 1500)},
        {"role": "user", "content": _prose(random, 60)},
    ]
    for number in range(calls):
        call_id, arguments = f"call_{random.getrandbits(80):020x}", {"path": f"src/m{number}.py"}
        if number % 4 == 0:
            arguments["content"] = _code(random, 10)
        function = {"name": f"tool_{number % _TOOLS}", "arguments": json.dumps(arguments)}
        call = {"id": call_id, "type": "function", "function": function}
        messages += [
            {"role": "assistant", "content": _prose(random, 20), "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call_id, "content": _code(random, 45)},
        ]
    tools = [_tool(random, f"tool_{number}") for number in range(_TOOLS)]
    return _encoded({"messages": messages, "tools": tools, **options})


def _encoded(body: dict[str, Any]) -> bytes:
    whole = {"model": "default", "max_tokens": 4096} | body
    return json.dumps(whole, ensure_ascii=False, separators=(",", ":")).encode()


def _prose(random: Random, words: int) -> str:
    return " ".join(random.choices(_WORDS, k=words)).capitalize() + "."


def _code(random: Random, lines: int) -> str:
    """Numbered lines with quotes, brackets and a character outside ASCII, as tools return them."""
    line = '{0:>4}→    {1}_{2} = self.{3}({{"{4}": {5}[{0}]}})  # {6}'
    return "\n".join(line.format(n, *random.choices(_WORDS, k=6)) for n in range(lines))


def _tool(random: Random, name: str) -> dict[str, Any]:
    fields = {
        field: {"type": "string", "description": _prose(random, 12)}
        for field in ("path", "content", *random.sample(_WORDS[:-1], 3))
    }
    schema = {"type": "object", "properties": fields, "required": ["path"]}
    function = {"name": name, "description": _prose(random, 60), "parameters": schema}
    return {"type": "function", "function": function}
