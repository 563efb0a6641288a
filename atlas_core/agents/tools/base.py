"""What every tool has in common: it is validated, then run within a time and a size."""

import asyncio
import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from atlas_core.agents.tools.arguments import describe_parameters
from atlas_core.agents.tools.context import Rights, ToolContext
from atlas_core.agents.tools.failures import UnknownOutcomeError, describe_failure
from atlas_core.agents.tools.results import ResultPart, attachments_of, parts_of, text_of
from atlas_core.common import limits
from atlas_core.common.redaction import mask
from atlas_core.messages import TextPart, ToolCall, ToolSpec

DEFAULT_TIMEOUT = 60.0
DEFAULT_RESULT_CHARACTERS = 20_000

# What all four protocols accept.
_PORTABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


def portable_name(name: str) -> str:
    """The name that models see: "files.read" is "files__read". It depends on no other tool."""
    plain = name.replace(".", "__", 1)
    if _PORTABLE_NAME.fullmatch(plain):
        return plain
    stem = re.sub(r"^(?=[^A-Za-z_])|[^A-Za-z0-9_-]", "_", plain)[:55]
    return f"{stem}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


@dataclass(eq=False, kw_only=True, repr=False)
class Tool(ABC):
    #: As in settings and events.
    name: str
    #: It waits for a person. A text says what approving allows.
    approval: bool | str = False
    #: It is meant to be called until its result changes, so it never counts as a loop.
    polls: bool = False
    #: Its success with new arguments resets the loop counts.
    changes_state: bool = False
    #: It is safe to run side by side with other calls that are marked so.
    parallel: bool = False
    #: Only someone with the right to run code may use it.
    runs_code: bool = False
    #: Only someone with the right to read the log may use it.
    reads_log: bool = False
    timeout: float = DEFAULT_TIMEOUT
    max_result_characters: int = DEFAULT_RESULT_CHARACTERS

    def __post_init__(self) -> None:
        if not (self.timeout > 0 and self.max_result_characters > 0):
            raise ValueError(f"Tool {self.name} needs a timeout and a result cap above zero.")

    def __repr__(self) -> str:
        return f"<tool {self.name}>"

    @property
    @abstractmethod
    def spec(self) -> ToolSpec:
        """What the model is told."""

    @abstractmethod
    def _violations(self, arguments: dict[str, Any]) -> list[str]:
        """How the arguments miss the schema."""

    @abstractmethod
    async def _execute(self, arguments: dict[str, Any], context: ToolContext) -> object: ...

    async def _run_check(self, arguments: dict[str, Any], context: ToolContext) -> str | None:
        """Why the tool's own check refuses arguments that fit the schema, or None."""
        return None

    @property
    def approval_text(self) -> str:
        if isinstance(self.approval, str):
            return self.approval
        return f"Approving runs {self.name} once, with these arguments."

    def needs_approval(self, allow: Collection[str]) -> bool:
        """Whether a person must approve each call. The tools named in `allow` need no approval."""
        return bool(self.approval) and self.name not in allow

    def needs_code_right(self, allow: Collection[str]) -> bool:
        """True also for a tool in `allow`, since whoever prompts the agent chooses the code."""
        return self.runs_code

    def permitted(self, rights: Rights) -> bool:
        return rights.read_log or not self.reads_log

    async def validate(self, call: ToolCall, context: ToolContext) -> str | None:
        """The error result for a call that must not run, or None."""
        name = self.spec.name
        if not self.permitted(context.rights):
            return f"Error: {name} was not run. This user may not read Atlas's health or log."
        try:
            if problem := self._argument_problem(call):
                takes = describe_parameters(self.spec.parameters)
                return self._fit(
                    f"Error: {name} was not run. {problem}. It takes: {takes}.", context
                )
            async with asyncio.timeout(self.timeout):
                refusal = await self._run_check(call.arguments, context)
        except Exception as error:
            refusal = describe_failure(error, context).text.removeprefix("Error: ")
        return self._fit(f"Error: {name} was not run. {refusal}", context) if refusal else None

    def _argument_problem(self, call: ToolCall) -> str | None:
        if call.broken_arguments is not None:
            return "Its arguments are not a valid JSON object"
        if limits.too_deep(call.arguments):
            return f"Its arguments nest more than {limits.NESTING} levels deep"
        violations = self._violations(call.arguments)
        return f"Invalid arguments: {'; '.join(violations)}" if violations else None

    async def run(self, arguments: dict[str, Any], context: ToolContext) -> str | list[ResultPart]:
        """The result of a validated call: its text or, if it has files, its parts.

        Raises what the tool raises, or UnknownOutcomeError.
        """
        try:
            async with asyncio.timeout(self.timeout) as timer:
                result = await self._execute(arguments, context)
        except TimeoutError:
            if not timer.expired():
                raise
            raise UnknownOutcomeError(
                f"{self.spec.name} timed out after {self.timeout:g} s."
            ) from None
        parts = parts_of(result)
        if not attachments_of(parts):
            return self._fit(text_of(parts), context)
        fitted, room = [], self.max_result_characters
        for part in parts:
            if isinstance(part, TextPart):
                part = replace(part, text=self._fit(part.text, context, room))
                room = max(room - len(part.text), 0)
            fitted.append(part)
        return fitted

    def _fit(self, text: str, context: ToolContext, room: int | None = None) -> str:
        kept = self.max_result_characters if room is None else room
        # Masked first, so that the cut leaves no half of a key.
        text = mask(text, context.secrets())
        if len(text) > kept:
            text = f"{text[:kept]}\n[Truncated: the first {kept:,} of {len(text):,} characters.]"
        # A lone surrogate could be neither sent nor stored.
        return text.encode(errors="replace").decode()
