"""Conversations and their entries. Times are Unix times."""

from typing import Any

from sqlalchemy import Index, Text
from sqlmodel import Field

from atlas_core.store.tables.base import JsonText, Row, SafeText, table_of


class ConversationRow(Row, table=True):
    __tablename__ = "atlas_conversations"
    __table_args__ = (Index("atlas_conversations_recent", "owner", "updated"),)

    #: A digest of the owner and the name, so that two users' ids never meet.
    id: str = Field(primary_key=True, sa_type=Text)
    #: A digest too: any name has one, and it fits an index.
    owner: str = Field(sa_type=Text)
    name: str = Field(sa_type=JsonText)
    agent: str = Field(sa_type=SafeText)
    title: str = Field(sa_type=SafeText)
    created: float
    updated: float
    length: int
    context_from: int
    run_id: str | None = Field(sa_type=Text)
    held_until: float
    approval: dict[str, Any] | None = Field(sa_type=JsonText)
    signal: str | None = Field(sa_type=Text)


class EntryRow(Row, table=True):
    __tablename__ = "atlas_entries"

    conversation: str = Field(primary_key=True, sa_type=Text)
    position: int = Field(primary_key=True)
    run_id: str = Field(sa_type=Text)
    type: str = Field(sa_type=Text)
    content: str = Field(sa_type=Text)


CONVERSATIONS = table_of(ConversationRow)
ENTRIES = table_of(EntryRow)
