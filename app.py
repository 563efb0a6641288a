"""The dashboard and the gateway. Start it with `atlas` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from atlas_core.server.dashboard import DashboardAccess
from atlas_core.server.middleware import AccessMiddleware
from atlas_core.ui import downloads, frame


def main() -> None:
    # Given a script instead of a callable, Streamlit would serve pages/ past the role checks.
    frame.draw()


access = DashboardAccess()
app = st.App(
    main,
    routes=[downloads.ROUTE],
    middleware=[Middleware(AccessMiddleware, admit=access.admit)],
    lifespan=access.lifespan,
    on_script_error=frame.explain,
)
