"""OpenAI's Chat Completions, as most servers speak it."""

from atlas_core.providers.protocols.base import Dialect
from atlas_core.providers.protocols.openai_chat.decode import ChatDecoder
from atlas_core.providers.protocols.openai_chat.encode import encode

DIALECT = Dialect(
    path=lambda model, stream: "/chat/completions", encode=encode, decoder=ChatDecoder
)
