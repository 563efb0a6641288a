"""Writes a generateContent request."""

from urllib.parse import quote

from atlas_core.messages import Image, Message, Request, ToolCall
from atlas_core.providers.protocols.base import Target
from atlas_core.providers.protocols.history import (
    FILLER,
    UNSIGNED,
    add_turn,
    pieces,
    split_system,
    tidy,
)
from atlas_core.providers.wire import Json, given, to_base64

_CALL_ID = r"[A-Za-z0-9_-]{1,64}"
_MODES = {"auto": "AUTO", "none": "NONE", "required": "ANY"}


def model_path(model: str, method: str) -> str:
    """A model's name is the caller's text, and must stay one segment of the path."""
    return f"/models/{quote(model.removeprefix('models/'), safe='', errors='replace')}:{method}"


def encode(request: Request, target: Target, stream: bool) -> Json:
    names = [tool.name for tool in request.tools]
    system, history = split_system(tidy(request.messages, _CALL_ID, names))
    contents: list[Json] = []
    for message in history:
        role = "model" if message.role == "assistant" else "user"
        add_turn(contents, role, "parts", _parts(message, target.source))
    declarations = [
        {
            "name": tool.name,
            "description": tool.description,
            "parametersJsonSchema": tool.parameters,
        }
        for tool in request.tools
    ]
    return given(
        {
            "systemInstruction": {"parts": [{"text": system}]} if system else None,
            "contents": contents,
            "tools": [{"functionDeclarations": declarations}] if declarations else None,
            "toolConfig": _tool_config(request),
            "generationConfig": _generation_config(request) or None,
        }
    )


def _generation_config(request: Request) -> Json:
    wanted, effort = request.json_format, request.reasoning_effort
    thinking = (
        {"thinkingBudget": 0} if effort == "none" else {"thinkingLevel": (effort or "").upper()}
    )
    # One resolution serves the whole request, and the default is the close look.
    details = {image.detail for message in request.messages for image in message.images}
    return given(
        {
            "maxOutputTokens": request.max_output_tokens,
            "temperature": request.temperature,
            "topP": request.top_p,
            "stopSequences": request.stop or None,
            "seed": request.seed,
            # Most models refuse a penalty, even one of zero.
            "presencePenalty": request.presence_penalty or None,
            "frequencyPenalty": request.frequency_penalty or None,
            "thinkingConfig": thinking if effort else None,
            "mediaResolution": "MEDIA_RESOLUTION_LOW" if details == {"low"} else None,
            "responseMimeType": wanted and "application/json",
            "responseJsonSchema": wanted and wanted.schema,
        }
    )


def _tool_config(request: Request) -> Json | None:
    choice = request.tool_choice
    config: Json
    if choice in (None, "auto") and any(tool.strict for tool in request.tools):
        config = {"mode": "VALIDATED"}
    elif choice is None or not request.tools:
        return None
    elif choice in _MODES:
        config = {"mode": _MODES[choice]}
    else:
        config = {"mode": "ANY", "allowedFunctionNames": [choice]}
    return {"functionCallingConfig": config}


def _parts(message: Message, source: str) -> list[Json]:
    if message.role == "tool":
        response = {"error" if message.is_error else "output": message.text}
        result = {"id": message.tool_call_id, "name": message.tool_name, "response": response}
        return [{"functionResponse": result}]
    parts = [_image(image) for image in message.images]
    signature = {"thoughtSignature": UNSIGNED}
    for piece, state in pieces(message, source, "gemini"):
        if piece is None:
            parts.append(state)
        elif isinstance(piece, ToolCall):
            call = {"id": piece.id, "name": piece.name, "args": piece.arguments}
            parts.append({"functionCall": call, **signature, **state})
            signature = {}  # Only a turn's first call is signed.
        elif piece or state:
            parts.append({"text": piece, **state})
    return parts or [{"text": FILLER}]


def _image(image: Image) -> Json:
    if image.url:
        return {"fileData": {"mimeType": image.media_type, "fileUri": image.url}}
    return inline(image.data, image.media_type)


def inline(data: bytes, media_type: str) -> Json:
    return {"inlineData": {"mimeType": media_type, "data": to_base64(data)}}
