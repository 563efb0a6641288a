"""The rows outside the settings that name an agent."""

from collections.abc import Mapping

from sqlalchemy import Connection, case, select, update

from atlas_core.store.tables.conversations import CONVERSATIONS
from atlas_core.store.tables.gateway import GATEWAY_KEYS


def rename_agents(connection: Connection, renames: Mapping[str, str]) -> None:
    """Move their conversations and gateway keys, all at once, as two may swap names.

    The log keeps the name that each call had.
    """
    if not renames:
        return
    agent, keys = CONVERSATIONS.c.agent, GATEWAY_KEYS.c
    moved = update(CONVERSATIONS).where(agent.in_(renames))
    connection.execute(moved.values(agent=case(dict(renames), value=agent)))
    for digest, agents in connection.execute(select(keys.digest, keys.agents)).all():
        if not renames.keys().isdisjoint(agents or ()):
            renamed = list(dict.fromkeys(renames.get(name, name) for name in agents))
            change = update(GATEWAY_KEYS).where(keys.digest == digest)
            connection.execute(change.values(agents=renamed))
