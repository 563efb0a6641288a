"""The dashboard and the gateway. Start it with `atlas` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.routing import Route

from atlas_core.server.dashboard import DashboardAccess
from atlas_core.server.middleware import AccessMiddleware
from atlas_core.ui import downloads, frame


def main() -> None:
    # Given a script instead of a callable, Streamlit would serve pages/ past the role checks.
    frame.draw()


def to_chat(request: Request) -> RedirectResponse:
    """Streamlit serves the default page at the root alone."""
    return RedirectResponse(f"/?{request.url.query}".removesuffix("?"))


access = DashboardAccess()
app = st.App(
    main,
    routes=[downloads.ROUTE, Route("/chat", to_chat)],
    middleware=[Middleware(AccessMiddleware, admit=access.admit)],
    lifespan=access.lifespan,
    on_script_error=frame.explain,
)
