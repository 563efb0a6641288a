"""Google's generateContent API."""

from atlas_core.providers.protocols.base import WireProtocol
from atlas_core.providers.protocols.gemini.decode import GeminiDecoder
from atlas_core.providers.protocols.gemini.encode import encode, model_path
from atlas_core.providers.protocols.gemini.media import MEDIA
from atlas_core.providers.protocols.gemini.read import GeminiReader
from atlas_core.providers.protocols.gemini.scripted import ScriptedGemini
from atlas_core.providers.protocols.gemini.write import GeminiWriter, model_entry
from atlas_core.providers.protocols.server import ServerSide

_HINT_PATHS = {
    name: ("generationConfig", field)
    for name, field in {
        "temperature": "temperature",
        "top_p": "topP",
        "top_k": "topK",
        "seed": "seed",
        "presence_penalty": "presencePenalty",
        "frequency_penalty": "frequencyPenalty",
        "reasoning_effort": "thinkingConfig",
    }.items()
}

_SERVER = ServerSide(
    reader=GeminiReader,
    writer=GeminiWriter,
    model_entry=model_entry,
    model_list=lambda entries: {"models": entries},
)

PROTOCOL = WireProtocol(
    name="gemini",
    label="Gemini",
    version_path="/v1beta",
    path=lambda model, stream: model_path(
        model, "streamGenerateContent?alt=sse" if stream else "generateContent"
    ),
    encode=encode,
    decoder=GeminiDecoder,
    auth="x-goog-api-key",
    lacks=lambda preset: ("parallel_tool_calls",),
    hint_paths=lambda preset: _HINT_PATHS,
    models_query={"pageSize": 1000},
    media=MEDIA,
    server=_SERVER,
    scripted=ScriptedGemini(_SERVER),
)
