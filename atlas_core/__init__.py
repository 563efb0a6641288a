"""Atlas keeps LLM agents working when providers and models fail."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from atlas_core import errors, events
    from atlas_core.agents.records import Run
    from atlas_core.agents.tools import ToolContext, ToolError, tool
    from atlas_core.calls.middleware import Middleware
    from atlas_core.calls.replies import MediaReply, Reply
    from atlas_core.gateway import http_error, install_error_handler
    from atlas_core.library.asynchronous import AsyncAtlas
    from atlas_core.library.blocking import Atlas
    from atlas_core.messages import (
        CacheMark,
        Document,
        Image,
        JsonFormat,
        Message,
        NativePart,
        Part,
        ProviderState,
        ReasoningPart,
        TextPart,
        ToolCall,
        ToolResult,
        ToolSpec,
        Usage,
    )
    from atlas_core.settings import Settings

__version__ = "0.2.0"

__all__ = [
    "AsyncAtlas",
    "Atlas",
    "CacheMark",
    "Document",
    "Image",
    "JsonFormat",
    "MediaReply",
    "Message",
    "Middleware",
    "NativePart",
    "Part",
    "ProviderState",
    "ReasoningPart",
    "Reply",
    "Run",
    "Settings",
    "TextPart",
    "ToolCall",
    "ToolContext",
    "ToolError",
    "ToolResult",
    "ToolSpec",
    "Usage",
    "errors",
    "events",
    "http_error",
    "install_error_handler",
    "tool",
]

# Loaded on first use, so that importing one small module does not load the whole engine.
_MODULES = {
    "agents.records": ("Run",),
    "agents.tools": ("ToolContext", "ToolError", "tool"),
    "gateway": ("http_error", "install_error_handler"),
    "library.asynchronous": ("AsyncAtlas",),
    "library.blocking": ("Atlas",),
    "messages": (
        "CacheMark",
        "Document",
        "Image",
        "JsonFormat",
        "Message",
        "NativePart",
        "Part",
        "ProviderState",
        "ReasoningPart",
        "TextPart",
        "ToolCall",
        "ToolResult",
        "ToolSpec",
        "Usage",
    ),
    "calls.middleware": ("Middleware",),
    "calls.replies": ("MediaReply", "Reply"),
    "settings": ("Settings",),
}


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("errors", "events"):
            return import_module(f"{__name__}.{name}")
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
