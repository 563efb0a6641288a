"""Valid requests for each of the gateway's addresses, which use as many fields as they can."""

FORM_TYPE = "multipart/form-data; boundary=cut"

_SCHEMA = {"type": "object", "properties": {"order": {"type": "integer"}}}
_FUNCTION = {"name": "find", "description": "Finds an order.", "parameters": _SCHEMA}
_CALL = {"name": "find", "arguments": '{"order": 7}'}
_FORMAT = {"name": "answer", "schema": {"type": "object"}, "strict": False}
_MARK = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
_TEXT = {"type": "text", "text": "Where is order 7?"}
_PNG, _PDF = "data:image/png;base64,aW1hZ2U=", "data:application/pdf;base64,JVBERi0="
_FILE = {"filename": "order.pdf", "file_data": _PDF}

_CHAT_TOOLS = {
    "messages": [
        {"role": "developer", "content": [_TEXT | _MARK]},
        {"role": "user", "content": "Hi", "name": "ana"},
        {
            "role": "assistant",
            "reasoning_content": "Hm",
            "tool_calls": [{"id": "c1", "type": "function", "function": _CALL}],
        },
        {"role": "tool", "tool_call_id": "c1", "content": [_TEXT]},
    ],
    "tools": [
        {"type": "function", "function": _FUNCTION},
        {"type": "custom", "custom": {"name": "patch", "format": {"type": "text"}}},
    ],
    "tool_choice": {"type": "function", "function": {"name": "find"}},
    "parallel_tool_calls": True,
    "reasoning_effort": "low",
}
_CHAT_PARTS = [
    _TEXT,
    {"type": "image_url", "image_url": {"url": _PNG, "detail": "low"}},
    {"type": "file", "file": _FILE},
]
_CHAT_OPTIONS = {
    "messages": [{"role": "user", "content": _CHAT_PARTS}],
    "response_format": {"type": "json_schema", "json_schema": _FORMAT},
    "stream_options": {"include_usage": True},
    "max_completion_tokens": 500,
    "temperature": 0.5,
    "stop": ["END"],
    "n": 1,
    "user": "ana",
}

_SUMMARY = [{"type": "summary_text", "text": "Hm"}]
_RESPONSES_TOOLS = {
    "input": [
        {"role": "user", "content": "Hi"},
        {"type": "reasoning", "id": "rs_1", "summary": _SUMMARY, "encrypted_content": "c2ln"},
        {"type": "message", "role": "assistant", "content": [_TEXT | {"type": "output_text"}]},
        {"type": "function_call", "call_id": "c1", "namespace": "shop", **_CALL},
        {"type": "custom_tool_call", "call_id": "c2", "name": "patch", "input": "+ 7"},
        {"type": "function_call_output", "call_id": "c1", "output": "Shipped"},
        {"type": "custom_tool_call_output", "call_id": "c2", "output": "Done"},
    ],
    "tools": [
        {"type": "namespace", "name": "shop", "tools": [{"type": "function", **_FUNCTION}]},
        {"type": "custom", "name": "patch", "format": {"syntax": "regex", "definition": ".*"}},
        {"type": "web_search"},
    ],
    "tool_choice": {"type": "custom", "name": "patch"},
    "reasoning": {"effort": "low", "summary": "auto"},
    "include": ["reasoning.encrypted_content"],
    "store": False,
}
_RESPONSES_PARTS = [
    _TEXT | {"type": "input_text"},
    {"type": "input_image", "image_url": _PNG, "detail": "low"},
    {"type": "input_file", **_FILE},
]
_RESPONSES_OPTIONS = {
    "instructions": "Be brief.",
    "input": [{"role": "user", "content": _RESPONSES_PARTS}],
    "text": {"format": {"type": "json_schema", **_FORMAT}, "verbosity": "low"},
    "max_output_tokens": 500,
    "metadata": {"team": "shop"},
    "previous_response_id": None,
}
_RESPONSES_STORED = {
    "previous_response_id": "RESPONSE",
    "input": [{"type": "item_reference", "id": "ITEM"}, {"role": "user", "content": "Go on"}],
}

_IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aW1n"}}
_DOCUMENT = {
    "type": "document",
    "source": {"type": "text", "media_type": "text/plain", "data": "7"},
}
_TURN = [
    {"type": "thinking", "thinking": "Hm", "signature": "c2ln"},
    {"type": "tool_use", "id": "c1", "name": "find", "input": {"order": 7}},
]
_RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": [_TEXT, _IMAGE]}
_MESSAGES_TOOLS = {
    "max_tokens": 4000,
    "messages": [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": _TURN},
        {"role": "user", "content": [_RESULT | _MARK]},
    ],
    "tools": [
        {"name": "find", "input_schema": _SCHEMA},
        {"type": "web_search_20250305", "name": "web_search"},
    ],
    "tool_choice": {"type": "auto", "disable_parallel_tool_use": False},
    "thinking": {"type": "enabled", "budget_tokens": 2000},
}
_MESSAGES_OPTIONS = {
    "max_tokens": 500,
    "system": [_TEXT | _MARK],
    "messages": [{"role": "user", "content": [_TEXT, _IMAGE, _DOCUMENT]}],
    "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": _SCHEMA}},
    "stop_sequences": ["END"],
    "metadata": {"user_id": "ana"},
    "top_k": 20,
}


def _named(*bodies):
    return [{"model": "CHAIN", **body} for body in bodies]


def _both_ways(*bodies):
    return _named(*(body | {"stream": stream} for body in bodies for stream in (False, True)))


def _form(**fields):
    start = b"--cut\r\nContent-Disposition: form-data; name="
    parts = [b'%s"%s"\r\n\r\n%s\r\n' % (start, k.encode(), v.encode()) for k, v in fields.items()]
    file = b'%s"file"; filename="a.ogg"\r\nContent-Type: audio/ogg\r\n\r\nOggS\r\n' % start
    return b"".join([*parts, file, b"--cut--\r\n"])


BODIES = {
    "/chat/completions": _both_ways(_CHAT_TOOLS, _CHAT_OPTIONS),
    "/responses": _both_ways(_RESPONSES_TOOLS, _RESPONSES_OPTIONS, _RESPONSES_STORED),
    "/messages": _both_ways(_MESSAGES_TOOLS, _MESSAGES_OPTIONS),
    "/messages/count_tokens": _named(_MESSAGES_TOOLS),
    "/embeddings": _named(
        {"input": ["Rain", "Sun"], "dimensions": 4, "encoding_format": "base64"},
        {"input": [[1, 2], [3]], "user": "ana"},
    ),
    "/images/generations": _both_ways({"prompt": "A fox", "n": 2, "size": "1024x1024"}),
    "/audio/speech": _named({"input": "Hi", "voice": "ash", "speed": 1, "stream_format": "sse"}),
    "/audio/transcriptions": [
        _form(model="CHAIN", language="en", response_format="verbose_json"),
        _form(model="CHAIN", prompt="Orders", stream="true"),
    ],
}
