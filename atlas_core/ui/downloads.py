"""Streams an export to the browser. Streamlit's own download button would hold it all in memory."""

import secrets
import threading
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from atlas_core.errors import AccessDeniedError, AtlasError

_VALID_SECONDS = 3600
_MOST_TICKETS = 10_000


class _Ticket(NamedTuple):
    filename: str
    media_type: str
    read: Callable[[], Iterable[bytes]]
    expires: float


_tickets: dict[str, _Ticket] = {}
_issuing = threading.Lock()


def link(filename: str, media_type: str, read: Callable[[], Iterable[bytes]]) -> str:
    """An address for operators. `read` calls a service, which checks the role at each download."""
    name = secrets.token_urlsafe(24)
    with _issuing:
        _tickets[name] = _Ticket(filename, media_type, read, time.monotonic() + _VALID_SECONDS)
        if len(_tickets) > _MOST_TICKETS:
            del _tickets[next(iter(_tickets))]
    return f"/exports/{name}"


def _download(request: Request) -> Response:
    ticket = _tickets.get(request.path_params["ticket"])
    if ticket is None or ticket.expires < time.monotonic():
        return PlainTextResponse("This link has expired. Reload the page for a new one.", 404)
    try:
        pieces = ticket.read()
    except AtlasError as error:
        status = 403 if isinstance(error, AccessDeniedError) else 503
        return PlainTextResponse(error.user_message, status)
    headers = {
        "content-disposition": f'attachment; filename="{ticket.filename}"',
        "cache-control": "no-store",
    }
    return StreamingResponse(pieces, headers=headers, media_type=ticket.media_type)


ROUTE = Route("/exports/{ticket}", _download)
