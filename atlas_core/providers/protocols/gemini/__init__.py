"""Google's generateContent API."""

from atlas_core.providers.protocols.base import Dialect
from atlas_core.providers.protocols.gemini.decode import GeminiDecoder
from atlas_core.providers.protocols.gemini.encode import encode, model_path

DIALECT = Dialect(
    path=lambda model, stream: model_path(
        model, "streamGenerateContent?alt=sse" if stream else "generateContent"
    ),
    encode=encode,
    decoder=GeminiDecoder,
    key_header="x-goog-api-key",
    lacks=frozenset({"parallel_tool_calls"}),
    models_query={"pageSize": 1000},
)
