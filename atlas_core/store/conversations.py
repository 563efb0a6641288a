"""Conversations, each for its owner alone. One run at a time holds one, under a lease."""

import hashlib
import json
import re
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, literal, select, update

from atlas_core.common import limits
from atlas_core.errors import ConversationBusyError, InvalidRequestError
from atlas_core.events import new_id
from atlas_core.records.conversations import (
    TITLE_CHARACTERS,
    Approval,
    Conversation,
    Entry,
    MessageEntry,
    Note,
    Signal,
    Summary,
)
from atlas_core.store.database import Database
from atlas_core.store.entries import MESSAGE_TYPE, decode, encode
from atlas_core.store.tables.conversations import CONVERSATIONS, ENTRIES

#: Seconds for which a run holds a conversation without renewing its lease.
LEASE = 10.0
#: The limits of one process's cache of entries.
_CACHE_BYTES = 32 * limits.MIB
_CACHE_CONVERSATIONS = 256
_SEARCH_BATCH = 100
_EDITED = "Edited: "

_ROW = CONVERSATIONS.c
_FIND = select(CONVERSATIONS).where(_ROW.id == bindparam("key"))
_SET = update(CONVERSATIONS).where(_ROW.id == bindparam("key"))
_SET_HELD = _SET.where(_ROW.run_id == bindparam("holder"))
_ENTRY_COLUMNS = (ENTRIES.c.position, ENTRIES.c.run_id, ENTRIES.c.type, ENTRIES.c.content)
_SPAN = (
    select(*_ENTRY_COLUMNS)
    .where(ENTRIES.c.conversation == bindparam("key"))
    .where(ENTRIES.c.position.between(bindparam("first"), bindparam("last")))
    .order_by(ENTRIES.c.position)
)
_FREE = {"run_id": None, "held_until": 0.0, "approval": None, "signal": None}


class _CachedEntries(NamedTuple):
    first: int
    entries: list[Entry]
    size: int


class Conversations:
    """Reads and writes conversations. The owner None stands for callers who name no user."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self._cache: dict[tuple[str, float], _CachedEntries] = {}
        self._cache_lock = threading.Lock()

    def find(self, owner: str | None, name: str) -> Conversation | None:
        with self.db.read() as connection:
            return _find(connection, _digest(owner, name))

    def recent(self, owner: str | None, limit: int) -> list[Conversation]:
        query = select(CONVERSATIONS).where(_ROW.owner == _digest(owner))
        with self.db.read() as connection:
            rows = connection.execute(query.order_by(_ROW.updated.desc()).limit(limit)).mappings()
            return [_conversation(row) for row in rows]

    def search(self, owner: str | None, words: str, limit: int) -> list[Conversation]:
        """Those with `words` in their title or in a question or answer, the latest first."""
        wanted = words.strip().casefold()
        # Entries are JSON in ASCII, so only plain letters and digits are stored as they are typed.
        plain = max(re.findall("[a-z0-9]+", words.lower()), key=len, default="")
        likely = select(ENTRIES.c.conversation, ENTRIES.c.content).where(
            ENTRIES.c.conversation.in_(bindparam("keys", expanding=True)),
            ENTRIES.c.type == MESSAGE_TYPE,
            func.lower(ENTRIES.c.content).contains(plain),
        )
        own = select(CONVERSATIONS).where(_ROW.owner == _digest(owner))
        found: list[Conversation] = []
        with self.db.read(slow=True) as connection:
            rows = connection.execute(own.order_by(_ROW.updated.desc())).mappings().all()
            for start in range(0, len(rows), _SEARCH_BATCH):
                batch = rows[start : start + _SEARCH_BATCH]
                keys = {row["id"] for row in batch if wanted in row["title"].casefold()}
                others = [row["id"] for row in batch if row["id"] not in keys]
                for key, content in connection.execute(likely, {"keys": others}):
                    if key not in keys and wanted in _spoken(content).casefold():
                        keys.add(key)
                found += [_conversation(row) for row in batch if row["id"] in keys]
                if len(found) >= limit:
                    break
        return found[:limit]

    def branch(self, owner: str | None, source: Conversation, position: int, run_id: str) -> str:
        """Copy the entries before `position` into a new conversation, and return its name."""
        name, now = new_id(), time.time()
        key, title = _digest(owner, name), _title(_EDITED + source.title.removeprefix(_EDITED))
        made = Conversation(key, name, source.agent, title, now, now, length=position)
        earlier = select(literal(key), *_ENTRY_COLUMNS).where(
            ENTRIES.c.conversation == source.id, ENTRIES.c.position < position
        )
        note = (key, position, run_id, *encode(Note("edited", source.name)))
        columns = ["conversation", *(column.name for column in _ENTRY_COLUMNS)]
        with self.db.write(key) as connection:
            connection.execute(insert(CONVERSATIONS), asdict(made) | {"owner": _digest(owner)})
            connection.execute(insert(ENTRIES).from_select(columns, earlier))
            connection.execute(insert(ENTRIES), dict(zip(columns, note, strict=True)))
        return name

    def count(self, owner: str | None) -> int:
        """How many conversations `owner` has."""
        query = select(func.count()).where(_ROW.owner == _digest(owner))
        with self.db.read() as connection:
            return connection.scalar(query) or 0

    def change_owner(self, old: str, new: str) -> int:
        """Move all of `old`'s conversations, and return their number.

        One whose name `new` has already gets a name of its own, so that both are kept.
        """
        query = select(_ROW.id, _ROW.name).where(_ROW.owner == _digest(old))
        with self.db.write(_digest(old)) as connection:
            rows = connection.execute(query).all()
            for key, name in rows:
                free = new_id() if _find(connection, _digest(new, name)) else name
                moved = {"id": _digest(new, free), "owner": _digest(new), "name": free}
                connection.execute(_SET, {"key": key, **moved, **_FREE})
                entries = update(ENTRIES).where(ENTRIES.c.conversation == key)
                connection.execute(entries.values(conversation=moved["id"]))
        return len(rows)

    def rename(self, owner: str | None, name: str, title: str) -> None:
        if not title.strip():
            raise InvalidRequestError("A title cannot be empty. Type a word or two.")
        with self.db.write() as connection:
            connection.execute(_SET, {"key": _digest(owner, name), "title": _title(title)})

    def delete(self, owner: str | None, name: str) -> None:
        key = _digest(owner, name)
        with self.db.write(key) as connection:
            connection.execute(delete(CONVERSATIONS).where(_ROW.id == key))
            connection.execute(delete(ENTRIES).where(ENTRIES.c.conversation == key))
        with self._cache_lock:
            self._cache = {known: span for known, span in self._cache.items() if known[0] != key}

    def entries(self, conversation: Conversation, first: int = 1) -> list[Entry]:
        """From position `first` on. Entries never change, so only unseen ones are read."""
        key = (conversation.id, conversation.created)
        span = self._cache.get(key)
        if span is None or not span.first <= first <= span.first + len(span.entries):
            span = _CachedEntries(first, [], 0)
        unseen = span.first + len(span.entries)
        if unseen <= conversation.length:
            bounds = {"key": conversation.id, "first": unseen, "last": conversation.length}
            with self.db.read() as connection:
                rows = connection.execute(_SPAN, bounds).all()
            read = [Entry(at, run_id, decode(kind, text)) for at, run_id, kind, text in rows]
            size = span.size + sum(len(row.content) for row in rows)
            span = _CachedEntries(span.first, span.entries + read, size)
            self._add_to_cache(key, span)
        return span.entries[first - span.first : conversation.length + 1 - span.first]

    def claim(
        self, owner: str | None, name: str, run_id: str, *, agent: str, title: str | None
    ) -> Conversation | None:
        """Hold it for a run, and return it as it was; None while another run holds it.

        A missing one is made, given a `title`.
        """
        key, now = _digest(owner, name), time.time()
        held = _FREE | {"agent": agent, "run_id": run_id, "held_until": now + LEASE}
        with self.db.write(key) as connection:
            found = _find(connection, key)
            if found is None:
                if title is None:
                    raise InvalidRequestError("There is nothing to answer. Send a message first.")
                found = Conversation(key, name, agent, _title(title), now, now)
                row = asdict(found) | held | {"owner": _digest(owner)}
                connection.execute(insert(CONVERSATIONS), row)
            elif found.running:
                return None
            else:
                connection.execute(_SET, {"key": key, **held})
        return found

    def renew(self, conversation: Conversation, run_id: str) -> None:
        with self.db.write(conversation.id) as connection:
            _set_held(connection, conversation.id, run_id, {"held_until": time.time() + LEASE})

    def append(
        self, conversation: Conversation, run_id: str, entries: Sequence[Entry], *, leave: bool
    ) -> None:
        """Add entries as the run that holds it; with `leave`, release it at the same time."""
        now = time.time()
        changes: dict[str, Any] = dict(_FREE) if leave else {"held_until": now + LEASE}
        changes |= {"updated": now, "length": entries[-1].position}
        rows = []
        for entry in entries:
            kind, content = encode(entry.item)
            place = {"conversation": conversation.id, "position": entry.position}
            rows.append(place | {"run_id": entry.run_id, "type": kind, "content": content})
            if isinstance(entry.item, Summary):
                changes["context_from"] = min(entry.item.kept, default=entry.position)
        with self.db.write(conversation.id) as connection:
            _set_held(connection, conversation.id, run_id, changes)
            connection.execute(insert(ENTRIES), rows)

    def post_approval(
        self, owner: str | None, name: str, run_id: str, approval: Approval | None
    ) -> None:
        """Show what the run waits for, or that it waits no longer. A stop stays in force."""
        key = _digest(owner, name)
        with self.db.write(key) as connection:
            found = _find(connection, key)
            signal = "stop" if found and found.signal == "stop" else None
            changes = {"approval": approval and asdict(approval), "signal": signal}
            _set_held(connection, key, run_id, changes)

    def signal(
        self, owner: str | None, name: str, signal: Signal, about: Approval | None = None
    ) -> None:
        """Store a signal for the run that holds it. Only the first answer `about` a call counts."""
        key = _digest(owner, name)
        with self.db.write(key) as connection:
            found = _find(connection, key)
            if found is None or found.run_id is None:
                return
            if signal == "stop" or (found.approval == about and found.signal is None):
                connection.execute(_SET, {"key": key, "signal": signal})

    def _add_to_cache(self, key: tuple[str, float], span: _CachedEntries) -> None:
        with self._cache_lock:
            self._cache.pop(key, None)
            self._cache[key] = span
            total = sum(known.size for known in self._cache.values())
            while total > _CACHE_BYTES or len(self._cache) > _CACHE_CONVERSATIONS:
                total -= self._cache.pop(next(iter(self._cache))).size


def _set_held(connection: Connection, key: str, run_id: str, changes: Mapping[str, Any]) -> None:
    values = {"key": key, "holder": run_id, **changes}
    if not connection.execute(_SET_HELD, values).rowcount:
        raise ConversationBusyError(
            "The conversation was deleted, or another run took it over, before this one ended. "
            "Look at it, then send the message again."
        )


def _spoken(content: str) -> str:
    item = decode(MESSAGE_TYPE, content)
    assert isinstance(item, MessageEntry)
    return item.message.text if item.message.role in ("user", "assistant") else ""


def _find(connection: Connection, key: str) -> Conversation | None:
    row = connection.execute(_FIND, {"key": key}).mappings().first()
    return None if row is None else _conversation(row)


def _conversation(row: Mapping[Any, Any]) -> Conversation:
    values = {name: value for name, value in row.items() if name != "owner"}
    values["approval"] = row["approval"] and Approval(**row["approval"])
    return Conversation(**values)


def _digest(*names: str | None) -> str:
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()[:32]


def _title(text: str) -> str:
    line = " ".join(text.lstrip()[: 10 * TITLE_CHARACTERS].split())
    if len(line) > TITLE_CHARACTERS:
        return f"{line[: TITLE_CHARACTERS - 1].rstrip()}…"
    return line or "Untitled"
