"""What the client needs to make one media request."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from atlas_core.messages import Media
from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.wire import Json


@dataclass(frozen=True, slots=True)
class MediaCall:
    path: str
    body: Json
    #: Given the reply's body and its media type.
    read: Callable[[bytes, str], Media]
    #: A file's name, content and media type; the body then goes as a form.
    upload: tuple[str, bytes, str] | None = None


def checked_vectors(vectors: list[Any], expected: int) -> tuple[list[float], ...]:
    """One vector of numbers for each text, all of one length. A gap would mislabel the rest."""
    if len(vectors) != expected:
        raise Fault("malformed_response", f"{len(vectors)} vectors came for {expected} texts.")
    for vector in vectors:
        if not (isinstance(vector, list) and vector and set(map(type, vector)) <= {float, int}):
            raise Fault("malformed_response", "An embedding is not a list of numbers.")
        if len(vector) != len(vectors[0]):
            raise Fault("malformed_response", "The embeddings differ in length.")
    return tuple(vectors)
