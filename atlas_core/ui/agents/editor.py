"""Adds, edits and deletes one agent."""

import json
from collections.abc import Iterator
from typing import Any

import streamlit as st

from atlas_core.settings import AgentSettings, Settings
from atlas_core.ui import fields, notices, session, text, toolbar, unsaved
from atlas_core.ui.agents import catalog, widgets
from atlas_core.ui.save import Draft, KeyPath, read_only

_LIMITS = ("max_steps", "max_tool_calls", "max_repeats", "max_output_tokens", "timeout")
_SAMPLING = (
    *("temperature", "top_p", "reasoning_effort", "seed"),
    *("presence_penalty", "frequency_penalty", "tool_choice"),
)
_PARALLEL = {True: "Several at once", False: "One at a time"}
_SCHEMA_EXAMPLE = '{"type": "object", "properties": {"title": {"type": "string"}}}'


def draw() -> None:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        name = toolbar.choose("agent", "Agent", list(session.settings().all_agents))
    if name is None:
        notices.empty("No agent yet", "Choose New agent, and give it a chain and instructions.")
        return
    draft = Draft(f"agent.{name}")
    path = ("agents", name)
    is_new = name not in draft.saved.all_agents
    if not is_new and not read_only():
        with row.popover("Rename", icon=":material/edit:", key=f"agent.rename.{name}.popover"):
            _rename(draft, name)
    if toolbar.deleting(row, path, notes=["Its conversations stay, and ask for another agent."]):
        return
    if is_new:
        # The built-in assistant stands in only while there is no other: keep it.
        for other, built_in in draft.saved.all_agents.items():
            if other not in draft.saved.agents:
                draft.set(("agents", other, "chain"), built_in.chain)

    left, right = st.columns([3, 2])
    with left:
        with notices.card("Role", "Which models answer, and what they are told."):
            usual = "default" if name in draft.saved.agents else _first_target(draft.saved)
            chain = _role(draft, path, usual)
        with notices.card("Tools", "The Tools tab says what each one does."):
            _tools(draft, path)
        with notices.card("Model options", "One that is not set is left to the model."):
            _options(draft, path)
    with right:
        with notices.card("Limits", "A run that reaches one stops, and keeps its work."):
            labels = {"timeout": "Timeout (s)"}
            fields.table(draft, path, AgentSettings, names=_LIMITS, labels=labels, columns=2)
        with notices.card(
            "Output checks", "A rejected answer is asked for again, with the reason."
        ):
            _output(draft, path)
            _judge(draft, (*path, "judge"), draft.given((*path, "chain")) or usual)
    if name not in draft.saved.agents and (is_new or draft.model.changes()):
        # Saved for the first time, it needs its chain even if that was left as it was.
        draft.set((*path, "chain"), chain)
    with st.bottom:
        verb = "Edit" if name in draft.saved.agents else "Add"
        draft.review(
            note=f"{verb} agent {name}",
            warnings=lambda edited: _warnings(edited, name),
            on_discard=(lambda: toolbar.close("agent")) if is_new else None,
        )


def _rename(draft: Draft, name: str) -> None:
    if draft.model.edited_paths():
        st.markdown("Save or discard your changes first.")
        return
    agents, last = session.services().agents, toolbar.last_open("agent")
    confirmations, saving = notices.confirmations(), unsaved.drafts().saving
    words = "Its conversations, keys and budgets follow. Programs must ask for the new name"
    if keys := agents.keys_of(name):
        words += f", and so must the clients of gateway key {', '.join(keys)}"
    st.caption(text.literal(f"{words}."))
    taken, key = draft.saved.all_agents, f"agent.rename.{name}"
    if new := toolbar.ask_name("agents", taken, "Rename agent", key=key, label="New name"):
        with notices.reported():
            with saving:
                agents.rename(name, new)
                last.next_name = new
                confirmations.append((f"Agent {name} is now {new}.", ":material/check_circle:"))
            st.rerun()


def _first_target(settings: Settings) -> str:
    return "default" if "default" in settings.chains else next(iter(settings.chains), "")


def _target(draft: Draft, path: KeyPath, label: str, usual: str | None) -> str:
    """Choose what answers. `usual` is shown while the key is not given."""
    shown = [draft.given(path), draft.value(path), usual]
    chosen = st.selectbox(
        label,
        list(dict.fromkeys(filter(None, [*draft.saved.chains, *draft.saved.pools, *shown]))),
        0 if usual else None,
        accept_new_options=True,
        placeholder="provider/model",
        help='A chain or a pool, or type "provider/model" for one model with no fallback.',
        disabled=read_only(),
        **draft.bind(path, default=usual),
    )
    return chosen or ""


def _role(draft: Draft, path: KeyPath, usual_chain: str) -> str:
    """Draw the chain and the instructions, and return the chain."""
    chain = _target(draft, (*path, "chain"), "Chain", usual_chain or None)
    usual = AgentSettings().instructions
    bound = draft.bind((*path, "instructions"), default=usual)
    st.text_area("Instructions", height=190, disabled=read_only(), **bound)
    return chain


def _tools(draft: Draft, path: KeyPath) -> None:
    known = catalog.known_tools()
    whole_servers = [f"{server}.*" for server in draft.saved.mcp]
    tools = widgets.names(
        draft,
        (*path, "tools"),
        "Tools it may call",
        [*known, *whole_servers],
        placeholder="None: it only talks",
        help='For a single tool of an MCP server, type "server.tool".',
    )
    # A name that is not known here is an MCP server's, or another process's.
    asking = [name for name in tools if name not in known or known[name].approval]
    asking += [name for name in known if f"{name.rpartition('.')[0]}.*" in tools]
    if asking:
        widgets.names(
            draft,
            (*path, "allow"),
            "Run without approval",
            asking,
            placeholder=f"None. Approval is needed for {', '.join(dict.fromkeys(asking))}",
            help="Tools that write files, run code or belong to an MCP server wait for a person, "
            "unless they are named here.",
        )
    # An allowance left behind would apply unnoticed when its tool is added again.
    removed = set(draft.given((*path, "tools")) or ()) - set(tools)
    allow = draft.value((*path, "allow")) or []
    if removed.intersection(allow):
        draft.set((*path, "allow"), [name for name in allow if name not in removed] or None)


def _options(draft: Draft, path: KeyPath) -> None:
    fields.table(draft, path, AgentSettings, names=_SAMPLING)
    left, right = st.columns(2)
    left.selectbox(
        "Tool calls in a reply",
        list(_PARALLEL),
        None,
        format_func=_PARALLEL.__getitem__,
        placeholder="Not set",
        disabled=read_only(),
        **draft.bind((*path, "parallel_tool_calls")),
    )
    with right:
        stop_help = AgentSettings.model_fields["stop"].description or ""
        widgets.names(draft, (*path, "stop"), "Stop", (), placeholder="Not set", help=stop_help)
    _json_field(
        draft,
        (*path, "extra_body"),
        "Extra body",
        placeholder='{"top_k": 20}',
        help="Further fields for the provider's JSON.",
    )


def _output(draft: Draft, path: KeyPath) -> None:
    names = ("output", "output_retries")
    if fields.table(draft, path, AgentSettings, names=names, columns=2)["output"] != "json":
        draft.set((*path, "output_schema"), None)
        return
    _json_field(
        draft,
        (*path, "output_schema"),
        "JSON Schema",
        height=220,
        placeholder=_SCHEMA_EXAMPLE,
        help="Leave it empty to accept any JSON.",
    )


def _json_field(draft: Draft, path: KeyPath, label: str, **widget: Any) -> None:
    def show(value: Any) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        return json.dumps(value, indent=2, ensure_ascii=False, default=str)

    def read(written: str) -> Any:
        """Text that is no JSON object stays in the draft as it was typed."""
        return written if _json_problem(written) else json.loads(written.strip() or "null")

    bound = draft.bind(path, show=show, read=read)
    if problem := _json_problem(st.text_area(label, disabled=read_only(), **bound, **widget)):
        st.caption(f":red[{text.literal(f'This is {problem}.')}]")
        draft.refuse(f"{label} is {problem}.")


def _json_problem(written: str) -> str | None:
    try:
        value = json.loads(written.strip() or "{}")
    except (ValueError, RecursionError) as error:
        return f"not valid JSON: {error}"
    return None if isinstance(value, dict) else "not a JSON object, which is written in braces"


def _judge(draft: Draft, path: KeyPath, chain: str) -> None:
    def read(wanted: bool) -> dict[str, str] | None:
        judge = draft.value(path) or draft.given(path) or {"chain": chain, "rubric": ""}
        return judge if wanted else None

    if not st.toggle(
        "Have a judge check each answer",
        help="A second model reads the answer against a rubric. A judge that fails has not "
        "approved it.",
        disabled=read_only(),
        **draft.bind(path, show=bool, read=read),
    ):
        return
    _target(draft, (*path, "chain"), "Judge's chain", None)
    st.text_area(
        "Rubric",
        placeholder="The answer names its sources, and promises no refund.",
        disabled=read_only(),
        **draft.bind((*path, "rubric"), show=fields.text_or_empty),
    )


def _warnings(settings: Settings, name: str) -> Iterator[str]:
    agent, known = settings.agent(name), catalog.known_tools()
    servers = tuple(f"{server}." for server in settings.mcp)
    for tool in agent.tools:
        if tool not in known and not tool.startswith(servers):
            yield (
                f"This server has no tool named {tool}, so the agent will fail here. "
                "Programs that bring that tool can still run it."
            )
        elif tool in known and known[tool].runs_code and tool in agent.allow:
            yield f"{tool} will run code, and nobody will be asked."
    for tool in agent.allow:
        if tool not in agent.tools and not tool.startswith(servers):
            yield f"{tool} may run without approval, but is not among this agent's tools."
