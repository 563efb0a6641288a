"""The gateway's three APIs for text, as clients speak them that trust whatever is not an error.

Each class is one conversation. `read` takes a response's body, or the next event of its stream, and
returns the text that is new. `go_on` makes the request that answers the tool calls.
"""

from dataclasses import dataclass, field

import orjson

from benchmarks.soak.plan import OUTPUT_LIMIT


@dataclass
class Answer:
    model: str = ""
    text: str = ""
    #: Each has an "id", and "arguments" as JSON text.
    calls: list[dict] = field(default_factory=list)
    #: None until the answer has ended.
    truncated: bool | None = None


class ChatCompletions:
    path = "/v1/chat/completions"

    def __init__(self, order, parameters):
        self.body = {"messages": [{"role": "user", "content": order.prompt}], "user": order.user}
        self.body["max_tokens"] = OUTPUT_LIMIT
        if parameters:
            function = {"name": "ship", "parameters": parameters}
            self.body["tools"] = [{"type": "function", "function": function}]

    def read(self, document, answer):
        [choice] = document["choices"]
        part, answer.model = choice.get("message") or choice["delta"], document["model"]
        for piece in part.get("tool_calls", ()):
            if "id" in piece:
                answer.calls.append({"id": piece["id"], "arguments": ""})
            answer.calls[piece.get("index", -1)]["arguments"] += piece["function"]["arguments"]
        if choice["finish_reason"]:
            answer.truncated = choice["finish_reason"] == "length"
        return part.get("content") or ""

    def go_on(self, answer):
        calls = [
            {"id": call["id"], "type": "function", "function": {"name": "ship", **call}}
            for call in answer.calls
        ]
        results = [{"role": "tool", "tool_call_id": c["id"], "content": "Ok"} for c in calls]
        self.body["messages"] += [{"role": "assistant", "tool_calls": calls}, *results]


class Responses:
    """It leaves the history to the gateway, so another worker may have to find it."""

    path = "/v1/responses"

    def __init__(self, order, parameters):
        self.body = {"input": order.prompt, "user": order.user, "max_output_tokens": OUTPUT_LIMIT}
        if parameters:
            self.body["tools"] = [{"type": "function", "name": "ship", "parameters": parameters}]

    def read(self, document, answer):
        match document.get("type"):
            case "response.output_text.delta":
                return document["delta"]
            case "response.output_item.added" if document["item"]["type"] == "function_call":
                answer.calls.append(document["item"])
            case "response.completed" | "response.incomplete":
                assert self._read_whole(document["response"], answer) == answer.text
            case None:
                return self._read_whole(document, answer)
        return ""

    def _read_whole(self, response, answer):
        self._previous, items = response["id"], response["output"]
        answer.model, answer.truncated = response["model"], response["status"] == "incomplete"
        answer.calls = [i | {"id": i["call_id"]} for i in items if i["type"] == "function_call"]
        return "".join(p["text"] for i in items if i["type"] == "message" for p in i["content"])

    def go_on(self, answer):
        self.body["previous_response_id"] = self._previous
        self.body["input"] = [
            {"type": "function_call_output", "call_id": call["id"], "output": "Ok"}
            for call in answer.calls
        ]


class Messages:
    path = "/v1/messages"

    def __init__(self, order, parameters):
        self.body = {"messages": [{"role": "user", "content": order.prompt}]}
        self.body |= {"max_tokens": OUTPUT_LIMIT, "metadata": {"user_id": order.user}}
        if parameters:
            self.body["tools"] = [{"name": "ship", "input_schema": parameters}]

    def read(self, document, answer):
        match document["type"]:
            case "message":
                self._blocks, answer.model = document["content"], document["model"]
                answer.truncated = document["stop_reason"] == "max_tokens"
                uses = (block for block in self._blocks if block["type"] == "tool_use")
                answer.calls = [
                    {"id": u["id"], "arguments": orjson.dumps(u["input"])} for u in uses
                ]
                return "".join(block.get("text", "") for block in self._blocks)
            case "message_start":
                self._blocks, answer.model = [], document["message"]["model"]
            case "content_block_start":
                self._blocks.append(block := document["content_block"])
                if block["type"] == "tool_use":
                    answer.calls.append({"id": block["id"], "arguments": ""})
            case "content_block_delta":
                return self._add(self._blocks[document["index"]], document["delta"], answer)
            case "message_delta":
                answer.truncated = document["delta"]["stop_reason"] == "max_tokens"
        return ""

    def _add(self, block, delta, answer):
        if "partial_json" in delta:
            answer.calls[-1]["arguments"] += delta["partial_json"]
        for name in delta.keys() & {"text", "thinking", "signature"}:
            block[name] = block.get(name, "") + delta[name]
        return delta.get("text", "")

    def go_on(self, answer):
        inputs = {call["id"]: {"input": orjson.loads(call["arguments"])} for call in answer.calls}
        turn = [block | inputs.get(block.get("id"), {}) for block in self._blocks]
        results = [{"type": "tool_result", "tool_use_id": id, "content": "Ok"} for id in inputs]
        self.body["messages"] += [
            {"role": "assistant", "content": turn},
            {"role": "user", "content": results},
        ]


APIS = {"chat": ChatCompletions, "responses": Responses, "messages": Messages}
