"""Whether each chain's backups would hold, and where its traffic went."""

from collections import Counter
from functools import partial
from html import escape

import streamlit as st

from atlas_core.access import Role
from atlas_core.monitoring.health import Health
from atlas_core.monitoring.tiles import USABLE, WORKING
from atlas_core.settings import ProbeSettings, Settings
from atlas_core.ui import fields, format, save, session
from atlas_core.ui.health import actions, cells, headroom, wording
from atlas_core.ui.text import literal, naming


def verdict(health: Health, settings: Settings) -> str:
    """A chain's backups are the models after its first one that can answer now."""
    states, backups = health.states, {}
    for name, models in _shown(health, settings).items():
        usable = [state for model in models if (state := states.get(model, "unknown")) in USABLE]
        backups[name] = set(usable[1:])
    if not backups:
        return "No chain is set up."
    if bare := [name for name, found in backups.items() if not found]:
        theirs = {model for name in bare for model in settings.models_of(name)}
        untried = [
            tile.name
            for tile in health.models
            if tile.name in theirs and wording.is_untried(tile, health.now)
        ]
        advice = f" Probe {wording.listed(untried)}: an answer closes the breaker." * bool(untried)
        return f"No backup is left for {wording.chains(bare)}.{advice}"
    if short := [
        name for name, found in health.failovers.items() if any(f.unserved for f in found)
    ]:
        return f"The backups' limits are too low for the traffic of {wording.chains(short)}."
    if unproven := [name for name, found in backups.items() if not found & WORKING]:
        return f"No backup of {wording.chains(unproven)} has answered lately. A drill proves it."
    if shaky := [name for name, found in backups.items() if found & WORKING == {"degraded"}]:
        return f"The backups of {wording.chains(shaky)} are failing some attempts."
    return "Each chain has a backup that answered lately."


def draw(health: Health) -> None:
    settings = session.settings()
    if shown := _shown(health, settings):
        with st.grid(min(len(shown), 2), min_column_width=420):
            for name, models in shown.items():
                _chain(name, models, health, settings)
    if health.traffic == "live":
        _schedule(settings.probes.interval)


def _chain(name: str, models: list[str], health: Health, settings: Settings) -> None:
    with st.container(border=True, height="stretch", gap="xsmall"):
        row = st.container(horizontal=True, vertical_alignment="center", wrap=False)
        row.markdown(f"**{literal(name)}** &nbsp;:small[:gray[share of answers]]", width="stretch")
        if len(models) > 1:
            ask = partial(actions.ask, partial(actions.drill, name, models[1:]))
            row.button(
                naming("Drill", f"chain {name}"), key=f"drill {name}", size="small", on_click=ask
            )
        answers = Counter[str]()
        for flow in health.flows:
            if (flow.chain, flow.kind) == (name, "ok"):
                answers[flow.model] += flow.count
        lines = (
            _line(model, entry, health, answers)
            for entry in settings.chains[name].models
            for model in settings.members_of(entry)
        )
        st.html("".join(lines))
        for failover in health.failovers.get(name, ()):
            words = literal(headroom.describe(failover))
            st.markdown(f":small[:{'orange' if failover.unserved else 'gray'}[{words}]]")
        if len(models) == 1:
            st.caption("It has no backup. Add one on the Chains page.")


def _shown(health: Health, settings: Settings) -> dict[str, list[str]]:
    """The models of each chain that has one on the page."""
    chains = {name: settings.models_of(name) for name in settings.chains}
    return {name: models for name, models in chains.items() if health.states.keys() & set(models)}


def _line(model: str, entry: str, health: Health, answers: Counter[str]) -> str:
    share = answers[model] / answers.total() if answers else None
    pool = "" if entry == model else f'<span class="atlas-note">pool {escape(entry)}</span>'
    return (
        f'<div class="atlas-member">{cells.state(health.states.get(model, "unknown"))}'
        f'<span class="atlas-subject">{cells.name(model)}{pool}</span>'
        f'<span class="atlas-share" style="--share:{share or 0:.1%}">'
        f"{escape(format.percent(share))}</span></div>"
    )


def _schedule(interval: float) -> None:
    row = st.container(horizontal=True, vertical_alignment="center", wrap=False)
    if interval:
        row.caption(f"A backup is probed when idle for {literal(format.duration(interval))}.")
    else:
        row.caption("Idle backups are not probed.")
    if session.viewer().can(Role.ADMIN):
        row.button("Change", type="tertiary", size="small", on_click=_ask_for_schedule)


def _ask_for_schedule() -> None:
    # A draft from an older revision would rerun the page, and so close the dialog.
    save.Draft("probes").reset()
    actions.ask(_edit_schedule)


@st.dialog("Scheduled probes", icon=":material/schedule:")
def _edit_schedule() -> None:
    session.authorize(Role.ADMIN)
    st.markdown(
        "One server sends a small request to each backup that has been idle this long, so that "
        "its state is never unknown. Each probe is paid for. 0 turns them off."
    )
    draft = save.Draft("probes")
    fields.field(draft, ("probes",), ProbeSettings, "interval")
    draft.review(note="Scheduled probes")
