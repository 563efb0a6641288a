"""Providers that are one function, with no socket."""

import inspect
import json

from atlas_core.providers.http import HttpResponse


class FunctionTransport:
    """Answers each request with what `answer`, blocking or async, makes of it."""

    def __init__(self, answer):
        self._answer = answer

    async def send(self, request):
        response = self._answer(request)
        return await response if inspect.isawaitable(response) else response


class StreamedResponse(HttpResponse):
    """Its body is the pieces of an async generator."""

    def __init__(self, status, headers, pieces):
        super().__init__(status, headers)
        self._pieces = pieces

    async def read(self):
        return await anext(self._pieces, b"")


def json_response(body, status=200):
    return HttpResponse(status, {"content-type": "application/json"}, json.dumps(body).encode())
