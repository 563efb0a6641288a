"""The only module that uses undocumented parts of Streamlit's Python code."""

import json
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import streamlit as st
from streamlit.auth_util import get_cookie_with_chunks, get_signing_secret
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime import get_instance
from streamlit.web.bootstrap import load_config_options
from streamlit.web.server.starlette.starlette_app_utils import decode_signed_value
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

Owner = TypeVar("Owner")

_REMEMBERED_BUTTONS = 10_000


def set_address(host: str, port: int) -> None:
    """Tell Streamlit where it is served, which `streamlit run` does from its own flags."""
    load_config_options({"server.address": host, "server.port": port})


def set_auth_secrets(auth: dict[str, Any]) -> None:
    """Set the [auth] table. It comes from the database, so it is too late for `st.App`'s own."""
    st.secrets.merge_programmatic_secrets({"auth": auth})


def signed_in_claims(cookies: Mapping[str, str]) -> dict[str, Any] | None:
    """The verified claims in `st.login`'s cookie, which Streamlit itself reads only for a page."""

    def verified(name: str) -> bytes | None:
        value = cookies.get(name)
        return decode_signed_value(get_signing_secret(), name, value) if value else None

    claims = get_cookie_with_chunks(verified, USER_COOKIE_NAME)
    return dict(json.loads(claims)) if claims else None


def signs_in(set_cookies: Iterable[str]) -> bool:
    """Whether a response with these Set-Cookie headers signs its browser in."""
    own = (each for each in set_cookies if each.startswith(f"{USER_COOKIE_NAME}="))
    return any("Max-Age=0" not in each for each in own)


def rerun_message() -> bytes:
    """What a tab sends over its websocket to have the first page drawn."""
    return bytes(BackMsg(rerun_script=ClientState()).SerializeToString())


def report_media(owner: Callable[[], Owner], report: Callable[[str, Owner], None]) -> None:
    """Call `report` with each /media/ path that a page makes, and with what `owner` says there.

    A download button that is given a function makes its file at the click, outside any page.
    """
    manager: Any = get_instance().media_file_mgr
    add, add_deferred, execute = manager.add, manager.add_deferred, manager.execute_deferred
    buttons: OrderedDict[str, Owner] = OrderedDict()

    def add_file(*args: Any, **kwargs: Any) -> str:
        path: str = add(*args, **kwargs)
        report(path, owner())
        return path

    def add_button(*args: Any, **kwargs: Any) -> str:
        button: str = add_deferred(*args, **kwargs)
        buttons[button] = owner()
        if len(buttons) > _REMEMBERED_BUTTONS:
            buttons.popitem(last=False)
        return button

    def click(button: str) -> str:
        path: str = execute(button)
        report(path, buttons[button])
        return path

    manager.add, manager.add_deferred, manager.execute_deferred = add_file, add_button, click
