"""The rows outside the settings that name an agent."""

from sqlalchemy import Connection, select, update

from atlas_core.store.tables.conversations import CONVERSATIONS
from atlas_core.store.tables.gateway import GATEWAY_KEYS


def rename_agent(connection: Connection, old: str, new: str) -> None:
    """Move its conversations and gateway keys. The log keeps the name that each call had."""
    connection.execute(update(CONVERSATIONS).where(CONVERSATIONS.c.agent == old).values(agent=new))
    keys = GATEWAY_KEYS.c
    for digest, agents in connection.execute(select(keys.digest, keys.agents)).all():
        if old in (agents or ()):
            renamed = list(dict.fromkeys(new if name == old else name for name in agents))
            change = update(GATEWAY_KEYS).where(keys.digest == digest)
            connection.execute(change.values(agents=renamed))
