"""An entry of the audit trail as sentences, in plain text."""

import json
from collections.abc import Iterator
from typing import Any

from atlas_core.records.access import AuditEntry
from atlas_core.services.access import SettingsSave
from atlas_core.settings import Change, difference
from atlas_core.settings.changes import is_rate
from atlas_core.settings.items import ITEM_TABLES
from atlas_core.ui import format
from atlas_core.ui.text import shorten

_MOST_CHANGES = 12
_LONGEST_VALUE = 120
_TEMPLATES = {
    "provider_key.set": "Stored a key for provider {}",
    "provider_key.delete": "Removed the stored key of {}",
    "gateway_key.create": "Created gateway key {}",
    "gateway_key.revoke": "Revoked gateway key {}",
    "alert.acknowledge": "Acknowledged “{}”",
    "alert.silence": "Silenced “{}”",
    "alert.unsilence": "Ended the silence of “{}”",
    "alert_destination.add": "Added alert destination {}",
    "alert_destination.remove": "Removed alert destination {}",
    "user.take_over": "Took over what user {} made before sign-in",
}
_KEY_RIGHTS = {"key": "read the metrics", "acting key": "act for people"}
_CAPS = {"usd": "the dollar cap", "tokens": "the token cap"}


def sentences(entry: AuditEntry, save: SettingsSave | None) -> list[str]:
    """`save` is what the entry saved, if it is about the settings."""
    if save:
        changes = list(dict.fromkeys(_changes(save)))
        if more := changes[_MOST_CHANGES:]:
            changes[_MOST_CHANGES:] = [f"And {format.plural(len(more), 'more change')}."]
        note = f": {save.note.removesuffix('.')}" if save.note else ""
        return [f"Saved {entry.subject} of the settings{note}.", *changes]
    if entry.action.startswith("role."):
        return [_role(entry)]
    template = _TEMPLATES.get(entry.action, f"{entry.action}: {{}}")
    return [template.format(entry.subject) + (f" ({entry.detail})." if entry.detail else ".")]


def _role(entry: AuditEntry) -> str:
    is_given = entry.action == "role.grant"
    role, _, before = (part.strip(", ") for part in entry.detail.partition("was "))
    for right, may in _KEY_RIGHTS.items():
        if entry.subject.startswith(f"{right} "):
            key = entry.subject.removeprefix(f"{right} ")
            return f"{'Let' if is_given else 'No longer let'} gateway key {key} {may}."
    if entry.subject.startswith("right "):
        return f"Changed the lowest role that may run code from {before or 'admin'} to {role}."
    holder = entry.subject.removeprefix("person ")
    if not is_given:
        return f"Removed the {before} role of {holder}."
    if before:
        return f"Changed the role of {holder} from {before} to {role}."
    return f"Gave {holder} the {role} role."


def _changes(save: SettingsSave) -> Iterator[str]:
    old, new = save.before.to_dict(), save.after.to_dict()
    for change in difference(save.before, save.after):
        table, *rest = change.path
        if table not in ITEM_TABLES or not rest:
            yield _changed(change.key, change)
            continue
        name, key = rest[0], ".".join(rest[1:])
        item = f"{ITEM_TABLES[table]} “{name}”"
        if name not in new.get(table, {}):
            yield f"Removed {item}."
        elif name not in old.get(table, {}):
            values = (
                f"{key} {_value(Change((table, name, key), None, value), value)}"
                for key, value in new[table][name].items()
                if not isinstance(value, dict)
            )
            yield f"Added {item}: {'; '.join(values) or 'all defaults'}."
        else:
            yield _changed(f"{_CAPS.get(key, key)} of {item}", change)


def _changed(what: str, change: Change) -> str:
    before, after = _value(change, change.before), _value(change, change.after)
    return f"Changed {what} from {before} to {after}."


def _value(change: Change, value: Any) -> str:
    if value is None:
        default = change.default
        return "none" if default in (None, "", []) else f"{_value(change, default)} (the default)"
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int | float):
        if is_rate(change.path):
            return f"{value * 100:g}%"
        return f"{'$' if change.path[-1] == 'usd' else ''}{value:,.12g}"
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = ", ".join(value) or "none"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return shorten(text, _LONGEST_VALUE)
