"""Apprise addresses. They are secrets, so Apprise's own messages are never shown or logged."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, unquote

import httpx

from atlas_core.errors import SettingsError
from atlas_core.monitoring.alerts.apprise_internals import (
    cannot_close,
    closing_request,
    is_pager,
    set_incident_key,
    size_as_sent,
    split_urls,
)
from atlas_core.monitoring.alerts.notices import Notice
from atlas_core.store.database import Database
from atlas_core.store.destinations import StoredDestinations

if TYPE_CHECKING:
    from apprise import NotifyBase

#: The longest that one try takes.
SEND_SECONDS = 12
NOT_UNDERSTOOD = (
    "Apprise does not understand the URL. A plain webhook is written json://host/path, "
    "or jsons://host/path for HTTPS."
)

# They name the address, or its path, in what they log.
_LOGGERS = (
    "apprise",
    "urllib3.connection",
    "urllib3.connectionpool",
    "urllib3.poolmanager",
    "urllib3.util.retry",
)
_UNREACHABLE = "It could not be reached, or did not answer in time."
# What Apprise puts around a title that it joins to the body, at most.
_TITLE_MARKUP = 16
_LONGEST_ADDRESS = 4096
# Apprise reads the files that these parameters name, and may send what is in them.
_FILE_PARAMETER = re.compile(r"[?&;]\s*(template|keyfile|subfile|pgp\w+)\s*=", re.IGNORECASE)
_STATUS = re.compile(r"error=(\d{3})\b")
_captured: ContextVar[list[str] | None] = ContextVar("captured", default=None)


@dataclass(frozen=True, slots=True)
class Destination:
    """One address to which notices go."""

    #: The name that it was given, or its variable with its place there if that holds several.
    name: str
    address: str = field(repr=False)
    #: When it was stored; None for one from a variable.
    added: float | None = None

    @property
    def service(self) -> str | None:
        """Such as "Slack"; None for an address that Apprise does not understand."""
        with _captured_logs():
            plugin = _plugin(self.address)
        return None if plugin is None else str(plugin.service_name)

    def send(self, notice: Notice) -> str:
        """Blocks. Returns what went wrong, or "" if it was delivered."""
        with _captured_logs() as captured:
            plugin = _plugin(self.address)
            if plugin is None:
                return NOT_UNDERSTOOD
            if is_pager(plugin) and notice.tone == "info":
                return ""  # It is not known to be over, so their incident stays open.
            if cannot_close(plugin) and notice.tone == "success":
                return ""
            set_incident_key(plugin, notice.id, overrule=False)
            return _deliver(plugin, notice, captured)

    def test(self, notice: Notice) -> str:
        """Like `send`. At an on-call service, it opens an incident of its own and resolves it."""
        with _captured_logs() as captured:
            plugin = _plugin(self.address)
            if plugin is None:
                return NOT_UNDERSTOOD
            if cannot_close(plugin):
                return "None was sent: it would open an incident there that Atlas cannot close."
            if not is_pager(plugin):
                return _deliver(plugin, notice, captured)
            set_incident_key(plugin, notice.id, overrule=True)
            if error := _deliver(plugin, replace(notice, tone="warning"), captured):
                return error
            if error := _deliver(plugin, replace(notice, tone="success"), captured):
                return f"It opened an incident there, which you must close by hand. {error}"
            return ""


def load_destinations(
    db: Database, variables: Iterable[str], environ: Mapping[str, str]
) -> list[Destination]:
    """Those in the variables, and then the stored ones that no variable holds too."""
    found = from_variables(variables, environ)
    given = {each.address for each in found}
    stored = (Destination(*each) for each in StoredDestinations(db).load())
    return found + [each for each in stored if each.address not in given]


def from_variables(variables: Iterable[str], environ: Mapping[str, str]) -> list[Destination]:
    """The addresses in these variables. One variable may hold several."""
    found = []
    for variable in dict.fromkeys(variables):
        for place, address in enumerate(split_urls(environ.get(variable, "")), start=1):
            found.append(Destination(f"{variable} ({place})" if place > 1 else variable, address))
    return found


def typed_address(text: str) -> str:
    """The Apprise address that someone means by `text`. Raises `SettingsError` if there is none."""
    address = text.strip().strip("\"'<>")
    if not address:
        raise SettingsError("Type the URL first.")
    if len(address) > _LONGEST_ADDRESS or not address.isprintable():
        raise SettingsError(f"A URL is one line of up to {_LONGEST_ADDRESS:,} characters.")
    if len(split_urls(address)) > 1:
        raise SettingsError("That is several URLs. Add them one at a time.")
    if _FILE_PARAMETER.search(unquote(address).replace("+", " ")):
        raise SettingsError("A URL that names a template or a file must be in a variable.")
    # Apprise knows the webhook addresses of Slack and others. Any other gets plain JSON.
    for candidate in (address, _as_json_webhook(address)):
        if Destination("", candidate).service:
            return candidate
    raise SettingsError(NOT_UNDERSTOOD)


def _as_json_webhook(url: str) -> str:
    """The Apprise address that posts to an HTTP URL, query and all. Any other stays as it is."""
    if not re.match(r"(?i)https?://", url):
        return url
    place, _, query = url.partition("#")[0].partition("?")
    # Apprise passes on only the parameters that begin with a dash, and decodes those twice.
    passed = "&".join(
        "-" + "=".join(quote(quote(part, safe=""), safe="") for part in pair)
        for pair in parse_qsl(query, keep_blank_values=True)
    )
    return f"json{place[len('http') :]}?{passed}".removesuffix("?")


def _plugin(address: str) -> "NotifyBase | None":
    import apprise

    # With no images, a chat service fetches nothing from Apprise's site.
    asset = apprise.AppriseAsset(
        app_id="Atlas", app_desc="Atlas", app_url="", image_url_mask="", image_url_logo=""
    )
    return apprise.Apprise.instantiate(address, asset=asset)


def _deliver(plugin: "NotifyBase", notice: Notice, captured: list[str]) -> str:
    import apprise

    title, body = _fitted(plugin, notice)
    if notice.tone == "success" and (request := closing_request(plugin, body)):
        return _post(request)
    text = apprise.NotifyFormat.TEXT
    with apprise.Apprise(plugin).notify(
        body, title, notice.tone, body_format=text, timeout=SEND_SECONDS
    ) as result:
        if result.timeout_count:
            return f"It did not answer within {SEND_SECONDS} seconds."
        return "" if result else _explain(" ".join(captured))


def _post(request: httpx.Request) -> str:
    try:
        with httpx.Client(timeout=SEND_SECONDS / 3) as client:
            response = client.send(request)
    except httpx.HTTPError:
        return _UNREACHABLE
    return "" if response.is_success else f"It answered with HTTP {response.status_code}."


def _fitted(plugin: "NotifyBase", notice: Notice) -> tuple[str, str]:
    """The fullest title and body that the service takes. Apprise would cut the link off."""
    from apprise import OverflowMode

    size = partial(size_as_sent, plugin)
    if plugin.overflow_mode == OverflowMode.SPLIT:
        return next(notice.versions())  # The address asks for several messages instead.
    has_title = plugin.title_maxlen > 0
    for title, body in notice.versions():
        if 0 < plugin.body_max_line_count <= body.count("\n") + (not has_title):
            body = body.replace("\n", " ")
        if has_title and len(title) > plugin.title_maxlen:
            title = f"{title[: plugin.title_maxlen - 3]}..."
        shares_room = title and (plugin.overflow_amalgamate_title or not has_title)
        if size(body) + (size(title) + _TITLE_MARKUP if shares_room else 0) <= plugin.body_maxlen:
            break
    return title, body


def _explain(logged: str) -> str:
    if status := _STATUS.search(logged):
        return f"It answered with HTTP {status[1]}."
    if "connection error" in logged.lower():
        return _UNREACHABLE
    return "It did not take the notice. Check the URL and its credentials."


@contextmanager
def _captured_logs() -> Iterator[list[str]]:
    """Keep what the libraries log in this block from every handler, and collect the warnings."""
    _install_filters()
    captured: list[str] = []
    token = _captured.set(captured)
    try:
        yield captured
    finally:
        _captured.reset(token)


@cache
def _install_filters() -> None:
    def capture(record: logging.LogRecord) -> bool:
        captured = _captured.get()
        if captured is not None and record.levelno >= logging.WARNING:
            captured.append(record.getMessage())
        return captured is None

    for name in _LOGGERS:
        logging.getLogger(name).addFilter(capture)
