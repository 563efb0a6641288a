"""The only module that imports from Apprise's submodules, or sets its plugins' attributes.

Most of it is for pagers: on-call services, where a notice opens an incident that a later one has to
close. Apprise pairs the two by their title or not at all, so "Resolved" would open a second
incident. Here both get the notice's id as the service's deduplication key.
"""

from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import httpx

if TYPE_CHECKING:
    from apprise import NotifyBase

#: By the name of Apprise's class: the attribute that holds the deduplication key.
_KEYS = {
    "NotifyFireHydrant": "dedup",
    "NotifyGoAlert": "dedup",
    "NotifyILert": "dedup",
    "NotifyIncidentIO": "dedup",
    "NotifyJira": "alias",
    "NotifyOpsgenie": "alias",
    "NotifyOpsiMate": "dedup",
    "NotifyPagerDuty": "dedup",
    "NotifyPagerTree": "thirdparty",
    "NotifySIGNL4": "external_id",
    "NotifySplunk": "entity_id",
    "NotifySquadcast": "dedup",
}


def split_urls(text: str) -> list[str]:
    """The URLs in `text`, as `Apprise.add` would separate them."""
    if not text.strip():
        return []
    from apprise.utils.parse import parse_urls

    return list(parse_urls(text.strip()))  # type: ignore[no-untyped-call]


def size_as_sent(plugin: "NotifyBase", text: str) -> int:
    """In bytes, which some services count, and with the escapes of the service's format."""
    from apprise import NotifyFormat
    from apprise.conversion import convert_between

    markup = plugin.resolve_format(NotifyFormat.TEXT)
    sent = convert_between(NotifyFormat.TEXT, markup, text)  # type: ignore[no-untyped-call]
    return len((sent or "").encode())


def is_pager(plugin: "NotifyBase") -> bool:
    """Whether a notice opens an incident there."""
    return type(plugin).__name__ in _KEYS or cannot_close(plugin)


def cannot_close(plugin: "NotifyBase") -> bool:
    """Whether every notice opens an incident there, and none closes one."""
    from apprise.plugins.betterstack import BetterStackMode, NotifyBetterStack

    return isinstance(plugin, NotifyBetterStack) and plugin.mode != BetterStackMode.LOGS


def set_incident_key(plugin: Any, notice_id: str, *, overrule: bool) -> None:
    """Make a failure open the incident `notice_id`, and a success close it.

    A key that the address itself gives stays, unless `overrule` is set.
    """
    if attribute := _KEYS.get(type(plugin).__name__):
        plugin.action = "map"
        given = getattr(plugin, attribute)
        splunk_default = f"{plugin.app_id}/{getattr(plugin, 'routing_key', '')}"
        if overrule or not given or given == splunk_default:
            setattr(plugin, attribute, notice_id)


def closing_request(plugin: "NotifyBase", note: str) -> httpx.Request | None:
    """For Opsgenie and Jira, where Apprise can close only what the same object has opened."""
    from apprise.plugins import jira, opsgenie

    if isinstance(plugin, opsgenie.NotifyOpsgenie):
        alerts = opsgenie.OPSGENIE_API_LOOKUP[str(plugin.region_name)]
    elif isinstance(plugin, jira.NotifyJira):
        alerts = jira.JIRA_API_LOOKUP[str(plugin.region_name)]
    else:
        return None
    return httpx.Request(
        "POST",
        f"{alerts}/{quote(plugin.alias or '', safe='')}/close?identifierType=alias",
        headers={"Authorization": f"GenieKey {plugin.apikey}"},
        json={"source": "Atlas", "note": note},
    )
