"""Everything that a viewer can do in the chat. Each action reaches their own conversations only."""

import asyncio
from dataclasses import dataclass

from atlas_core.access import Role
from atlas_core.agents.masking import Value, rewritten
from atlas_core.agents.tools.builtin.files import overwritten, write_file
from atlas_core.agents.tools.failures import ToolError
from atlas_core.calls.validation import check_request
from atlas_core.common.redaction import mask
from atlas_core.engine import Engine
from atlas_core.errors import (
    AccessDeniedError,
    AtlasError,
    ConversationBusyError,
    InvalidRequestError,
)
from atlas_core.events import Scope, new_id
from atlas_core.messages import Document, Image, Message, Request
from atlas_core.records.conversations import Approval, Conversation, Ending, Entry, Signal
from atlas_core.services.base import CurrentViewer, EngineService, requires
from atlas_core.services.chat.export import as_markdown
from atlas_core.services.chat.live import LiveRun
from atlas_core.services.chat.runs import ChatRuns, rights_of
from atlas_core.services.chat.turns import Turn, group, without_document_content
from atlas_core.store.conversations import Conversations
from atlas_core.store.tables.base import storable

#: A question, its answer and its ending, and one to spare.
_ENTRIES_A_TURN = 4


@dataclass(frozen=True, slots=True)
class ConversationView:
    """The latest turns of a conversation, safe to show. Documents have only their names."""

    conversation: Conversation
    turns: list[Turn]
    #: A run holds the conversation, in this process or another.
    running: bool
    #: That run, if it is in this process.
    live: LiveRun | None

    @property
    def has_earlier(self) -> bool:
        return bool(self.turns) and self.turns[0].position > 1


class ChatService(EngineService):
    """For everyone with a role. `name` is the id of one of the viewer's conversations."""

    def __init__(self, engine: Engine, viewer: CurrentViewer, runs: ChatRuns) -> None:
        super().__init__(engine, viewer)
        self._runs = runs

    @requires(Role.USER)
    def load(self) -> int:
        """How many runs this process has under way, of all viewers."""
        return self._runs.load

    @requires(Role.USER)
    def recent(self, limit: int, search: str = "") -> list[Conversation]:
        """The viewer's conversations, the latest first. With `search`, those that say it."""
        if search.strip():
            return self._store.search(self._author, search, limit)
        return self._store.recent(self._author, limit)

    @requires(Role.USER)
    def view(self, name: str, turns: int) -> ConversationView | None:
        """None where the viewer has no such conversation, whether or not someone else has."""
        found = self._store.find(self._author, name)
        if found is None:
            return None
        count = turns * _ENTRIES_A_TURN
        while True:
            entries = self._store.entries(found, max(1, found.length - count))
            grouped = self._turns(entries)
            # The oldest of them may lack its start.
            if len(grouped) > turns or len(entries) >= found.length:
                break
            count *= 4
        lives = (run.live for run in self._runs.of(self._author, name))
        live = next((live for live in lives if live.run_id == found.run_id), None)
        running = found.running or live is not None
        if running and (not grouped or grouped[-1].run_id != found.run_id):
            grouped.append(Turn(found.run_id or "", found.length + 1))
        elif not running and grouped and grouped[-1].ending is None:
            grouped[-1].ending = Ending("interrupted")
        return ConversationView(found, grouped[-turns:], running, live)

    @requires(Role.USER)
    def shown(self, value: Value) -> Value:
        """Without keys, even those added since it was stored, and with text that can be sent."""
        secrets = self._engine.secrets()
        return rewritten(value, lambda text: storable(mask(text, secrets)))

    @requires(Role.USER)
    def rename(self, name: str, title: str) -> None:
        """Give a conversation another title."""
        self._store.rename(self._author, name, self.shown(title))

    @requires(Role.USER)
    def export(self, name: str) -> str:
        """The whole conversation as Markdown; empty where it has been deleted."""
        if (found := self._store.find(self._author, name)) is None:
            return ""
        return as_markdown(found.title, self._turns(self._store.entries(found)))

    @requires(Role.USER)
    def chains(self) -> list[str]:
        """What may answer in place of an agent's own chain: the chains, pools and their models."""
        return self._engine.settings.listed_targets()

    @requires(Role.USER)
    async def send(
        self,
        name: str,
        agent: str,
        text: str,
        files: tuple[Image | Document, ...] = (),
        *,
        chain: str | None = None,
    ) -> None:
        """Start a run, and return once the message is stored."""
        await self._runs.start(
            self._viewer, name, agent, self._prompt(text, files), self._offered(chain)
        )

    @requires(Role.USER)
    async def edit(
        self, name: str, turn: Turn, agent: str, text: str, *, chain: str | None = None
    ) -> str:
        """Ask a turn's question in other words, in a copy of the conversation up to that turn.

        Returns the copy's name. The question keeps its files.
        """
        store, owner, run_id = self._store, self._author, new_id()
        if (found := await store.db.run(store.find, owner, name)) is None:
            raise InvalidRequestError("This conversation was deleted, perhaps in another tab.")
        files = await store.db.run(self._files_of, found, turn)
        prompt, chain = self._prompt(text, self.shown(files)), self._offered(chain)
        copy = await store.db.run(store.branch, owner, found, turn.position, run_id)
        try:
            await self._runs.start(self._viewer, copy, agent, prompt, chain, run_id)
        except AtlasError:
            await store.db.run(store.delete, owner, copy)
            raise
        return copy

    @requires(Role.USER)
    async def resume(
        self, name: str, agent: str, *, chain: str | None = None, shown: int | None = None
    ) -> None:
        """Continue or Try again. The tools' results so far are kept, so none runs twice.

        `shown` is the conversation's length as the viewer saw it. What came since is not replaced.
        """
        found = await self._store.db.run(self._store.find, self._author, name)
        if found and shown is not None and found.length != shown:
            raise ConversationBusyError(
                "This conversation has gone on in another tab, so nothing was replaced. "
                "It is up to date here now."
            )
        await self._runs.start(self._viewer, name, agent, (), self._offered(chain))

    @requires(Role.USER)
    async def stop(self, name: str) -> None:
        """End the conversation's run, in whichever process it is."""
        if own := self._runs.of(self._author, name):
            for run in own:
                run.stop()
            await asyncio.wait([run.task for run in own])
        else:
            await self._store.db.run(self._store.signal, self._author, name, "stop")

    @requires(Role.USER)
    def difference(self, approval: Approval) -> str | None:
        """What approving would change in a file of the workspace, if it overwrites one."""
        path, content = approval.arguments.get("path"), approval.arguments.get("content")
        if approval.tool != write_file.name or not isinstance(path, str):
            return None
        context = self._engine.toolbox.context(user=self._author, rights=rights_of(self._viewer()))
        try:
            return self.shown(overwritten(context, path, str(content)))
        except (ToolError, OSError):
            return "It cannot be read, so all of it may be replaced."

    @requires(Role.USER)
    async def decide(self, name: str, ticket: str, *, approved: bool) -> None:
        """Answer the approval with this ticket, if it is still waiting."""
        owner = self._author
        found = await self._store.db.run(self._store.find, owner, name)
        if found is None or found.approval is None:
            return
        if approved and found.approval.runs_code and not self._viewer().runs_code:
            raise AccessDeniedError("Your role may not approve tools that run code. Ask an admin.")
        if found.approval.ticket == ticket:
            signal: Signal = "approve" if approved else "deny"
            await self._store.db.run(self._store.signal, owner, name, signal, found.approval)
        for run in self._runs.of(self._author, name):
            run.poll_now()

    @requires(Role.USER)
    async def delete(self, name: str) -> None:
        """End the conversation's run, and delete it for good."""
        await self.stop(name)
        await self._store.db.run(self._store.delete, self._author, name)

    def _turns(self, entries: list[Entry]) -> list[Turn]:
        return group(self.shown([without_document_content(entry) for entry in entries]))

    def _files_of(self, conversation: Conversation, turn: Turn) -> tuple[Image | Document, ...]:
        entries = self._store.entries(conversation, turn.position)
        stored = group(entry for entry in entries if entry.run_id == turn.run_id)
        parts = (part for each in stored for asked in each.asked for part in asked.content)
        return tuple(part for part in parts if isinstance(part, Image | Document))

    def _prompt(self, text: str, files: tuple[Image | Document, ...]) -> tuple[Message, ...]:
        if not text.strip() and not files:
            raise InvalidRequestError("The message is empty. Type something, or attach a file.")
        prompt = (Message("user", parts=(text, *files) if text else files),)
        check_request(Request(prompt), Scope(user=self._author), None)
        return prompt

    def _offered(self, chain: str | None) -> str | None:
        if chain is not None and chain not in self.chains():
            raise InvalidRequestError("That chain or model is not in the settings. Choose another.")
        return chain

    @property
    def _store(self) -> Conversations:
        return self._engine.runner.conversations
