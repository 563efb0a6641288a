"""Saving settings in which agents have other names, and finding the renames in the history.

A revision's note is the record of its renames, since its settings cannot tell one from a deletion.
"""

from collections.abc import Mapping
from itertools import product

from atlas_core.budgets.caps import Cap
from atlas_core.budgets.usage import allowance
from atlas_core.engine import Engine
from atlas_core.records.operations import Revision
from atlas_core.settings import Settings
from atlas_core.store.agents import rename_agents
from atlas_core.store.meters import MeterStore
from atlas_core.store.settings import SettingsHistory

_RENAME, _SEPARATOR = "Rename agent", " · "


def save_with_renames(
    engine: Engine,
    settings: Settings,
    renames: Mapping[str, str],
    *,
    author: str,
    base: int | None,
    note: str = "",
) -> Revision:
    """Conversations, gateway keys and spend move from each key of `renames` to its value."""
    if renames:
        # Before the save, so that a new name never has a fresh allowance.
        _carry_spend(engine, settings, renames)
    notes = [note, *(_note(old, new) for old, new in renames.items())]
    revision = SettingsHistory(engine.db).save(
        settings,
        author=author,
        base=base,
        note=_SEPARATOR.join(filter(None, notes)),
        also=lambda connection: rename_agents(connection, renames),
    )
    engine.refresh()
    return revision


def renames_back_to(history: SettingsHistory, number: int) -> dict[str, str]:
    """For each agent of that revision which was renamed since: its last name, and that of then."""
    names = {name: name for name in history.get(number).settings.all_agents}
    for revision in history.noted_after(number, _RENAME):
        before, notes = history.get(revision.number - 1).settings, revision.note.split(_SEPARATOR)
        # Names may hold " to ", so the note alone does not say where the first one ends.
        pairs = product(before.all_agents, revision.settings.all_agents)
        renames = {old: new for old, new in pairs if _note(old, new) in notes}
        moved = {new: names.pop(old) for old, new in renames.items() if old in names}
        names = {now: then for now, then in names.items() if now not in renames.values()} | moved
    return {now: then for now, then in names.items() if now != then}


def _note(old: str, new: str) -> str:
    return f"{_RENAME} {old} to {new}"


def _carry_spend(engine: Engine, settings: Settings, renames: Mapping[str, str]) -> None:
    """Raise each new name's meters to the old one's. A second time it changes nothing."""
    db, now = engine.db, engine.clock.now
    used = [
        (new, allowance(db, Cap(name, budget, old), now(), sandbox=sandbox).meter)
        for old, new in renames.items()
        for name, budget in (*engine.settings.budgets.items(), *settings.budgets.items())
        if budget.per == "agent"
        for sandbox in (False, True)
    ]
    with MeterStore(db).locked(now) as meters:
        for new, source in used:
            if source.nanos or source.tokens:
                key = source.key._replace(holder=new)
                meter = meters.get(key) or meters.start(key)
                meter.add(max(0, source.nanos - meter.nanos), max(0, source.tokens - meter.tokens))
