"""Carries out a model's tool calls: validate, look for a loop, ask approval, run, record."""

import asyncio
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from atlas_core.agents.context import RunContext
from atlas_core.agents.journal import result_of
from atlas_core.agents.loops import Loop, LoopDetector
from atlas_core.agents.observations import key_of
from atlas_core.agents.records import Approve, ToolCallStep
from atlas_core.agents.tools import (
    UNKNOWN_OUTCOME,
    Tool,
    ToolContext,
    calling,
    describe_failure,
    unknown_tool,
)
from atlas_core.agents.tools.coercion import unquoted
from atlas_core.agents.tools.results import ResultPart, attachments_of, parts_of, text_of
from atlas_core.calls.middleware import ToolStep
from atlas_core.errors import LoopDetectedError, MaxStepsExceededError
from atlas_core.events import (
    ApprovalRequested,
    InvalidToolCall,
    LoopDetected,
    ToolFinished,
    ToolStarted,
)
from atlas_core.messages import TextPart, ToolCall
from atlas_core.records.conversations import Note, Outcome
from atlas_core.settings import AgentSettings

DENIED = "Denied: this call was not approved, so it did not run. Do not ask for it again."
FORBIDDEN = "Denied: this user's role may not use tools that can run code, so it did not run."
#: The calls of one run that are under way at once.
MOST_PARALLEL = 16
#: An unknown tool's name is written by the model and goes to the log, so it is cut.
_LONGEST_NAME = 64


@dataclass(frozen=True, slots=True)
class _CallResult:
    parts: Sequence[ResultPart]
    outcome: Outcome
    duration: float | None = None


class ToolCalls:
    """The tool calls of one run. Their results are recorded in the model's order.

    Calls run one at a time, except that neighbours whose tools are marked `parallel` run together.
    """

    def __init__(
        self,
        ctx: RunContext,
        agent: AgentSettings,
        tools: Mapping[str, Tool],
        context: ToolContext,
        approve: Approve | None,
    ) -> None:
        self._ctx = ctx
        self._agent = agent
        # Instructions name an MCP tool as the settings do, and a model may follow them.
        self._tools = {tool.name: tool for tool in tools.values()} | dict(tools)
        self._tool_context = context
        self._approve = approve
        self._loops = LoopDetector(agent.max_repeats)
        self._call_count = 0
        self._evidence: tuple[str, ...] | None = None
        #: Calls that are valid and approved, and wait to start together.
        self._batch: list[tuple[ToolCall, Tool]] = []
        self.offered = tuple(tool.spec for tool in tools.values() if tool.permitted(context.rights))
        #: Loop detection refused one of the last reply's calls.
        self.looping = False

    async def answer(self, calls: tuple[ToolCall, ...]) -> None:
        """Give each call of one reply its result."""
        self._loops.next_turn()
        self.looping = False
        for call in calls:
            await self._answer(call)
        await self._run_batch()

    async def _answer(self, call: ToolCall) -> None:
        tool = self._tools.get(call.name)
        if tool:
            call = replace(call, arguments=unquoted(call.arguments, tool.spec.parameters))
        if self._batch and not (tool and self._may_join_batch(call, tool)):
            await self._run_batch()
        if tool is None:
            problem: str | None = unknown_tool(call.name, [spec.name for spec in self.offered])
        else:
            problem = await tool.validate(call, self._tool_context)
        if problem is not None:
            await self._run_batch()
            kind = "bad_arguments" if tool else "unknown_tool"
            message = "The arguments were not valid." if tool else "There is no such tool."
            about = self._event_fields(call)
            self._ctx.emit(InvalidToolCall, kind=kind, message=message, result=problem, **about)
        loop = self._loops.check(call, problem=problem, polls=tool is not None and tool.polls)
        if loop:
            await self._refuse_repeat(call, loop)
        elif tool is None or problem is not None:
            await self._record(call, _CallResult([TextPart(problem or "")], "invalid"))
        else:
            await self._admit(call, tool)

    def _may_join_batch(self, call: ToolCall, tool: Tool) -> bool:
        """Whether the call may run in parallel with those in the batch.

        A call that would be refused may not: the batch's results could change that verdict.
        """
        return (
            tool.parallel
            and len(self._batch) < MOST_PARALLEL
            and self._call_count < self._agent.max_tool_calls
            and all(key_of(call) != key_of(other) for other, _ in self._batch)
            and not self._loops.would_refuse(call)
        )

    async def _refuse_repeat(self, call: ToolCall, loop: Loop) -> None:
        self.looping = True
        notes = self._report(call, loop)
        await self._record(call, _CallResult([TextPart(loop.result)], "repeat"), *notes)
        if loop.stop:
            raise LoopDetectedError(loop.message)

    def _report(self, call: ToolCall, loop: Loop) -> list[Note]:
        """Emit the loop's event, and return its note unless the conversation has it."""
        self._ctx.emit(
            LoopDetected,
            kind="stopped" if loop.stop else "warned",
            message=loop.message,
            pattern=loop.pattern,
            evidence=loop.evidence,
            **self._event_fields(call),
        )
        is_new, self._evidence = loop.evidence != self._evidence, loop.evidence
        # The message of a stop is that of the run's ending.
        return [Note("loop", "" if loop.stop else loop.message, loop.evidence)] if is_new else []

    async def _admit(self, call: ToolCall, tool: Tool) -> None:
        limit = self._agent.max_tool_calls
        if self._call_count >= limit:
            raise MaxStepsExceededError(
                f"The agent reached its limit of {limit} tool calls before it had an answer. "
                "Continue the run, or raise max_tool_calls on the Agents page.",
                limit=limit,
            )
        self._call_count += 1
        if denial := await self._denial(call, tool):
            await self._run_batch()
            self._ctx.emit(ToolFinished, kind="denied", result=denial, **self._event_fields(call))
            await self._conclude(call, tool, _CallResult([TextPart(denial)], "denied"))
            return
        self._batch.append((call, tool))
        if not tool.parallel:
            await self._run_batch()

    async def _denial(self, call: ToolCall, tool: Tool) -> str | None:
        runs_code = tool.needs_code_right(self._agent.allow)
        if runs_code and not self._tool_context.rights.run_code:
            return FORBIDDEN
        if not tool.needs_approval(self._agent.allow):
            return None
        if self._approve is None:
            return DENIED
        request = self._ctx.emit(
            ApprovalRequested,
            message=tool.approval_text,
            runs_code=runs_code,
            **self._event_fields(call),
        )
        verdict = await calling.call(partial(self._approve, request))
        # Only True approves: a callback may return what someone typed, and "no" is truthy.
        return None if verdict is True else DENIED

    async def _run_batch(self) -> None:
        batch, self._batch = self._batch, []
        if len(batch) < 2:
            for call, tool in batch:
                await self._conclude(call, tool, await self._run(call, tool))
            return
        await self._ctx.record(Note("parallel", evidence=tuple(call.id for call, _ in batch)))
        tasks = [asyncio.create_task(self._run(call, tool)) for call, tool in batch]
        try:
            for (call, tool), task in zip(batch, tasks, strict=True):
                await self._conclude(call, tool, await task)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, call: ToolCall, tool: Tool) -> _CallResult:
        ctx, clock = self._ctx, self._ctx.engine.clock

        async def run(step: ToolStep) -> object:
            return await tool.run(step.call.arguments, self._tool_context)

        ctx.emit(ToolStarted, **self._event_fields(call))
        outcome: Outcome = "unknown_outcome"
        parts, exception = parts_of(UNKNOWN_OUTCOME), None
        ctx.journal.if_interrupted(result_of(call, parts, outcome))
        started = clock.monotonic()
        try:
            step = ToolStep(ctx.scope, deepcopy(call))
            parts, outcome = parts_of(await ctx.engine.middleware.wrap("tool", run)(step)), "ok"
        except Exception as error:
            failure = describe_failure(error, self._tool_context)
            parts, outcome, exception = parts_of(failure.text), failure.kind, error
        finally:
            duration = clock.monotonic() - started
            ctx.emit(
                ToolFinished,
                kind=outcome,
                message=f"It raised {type(exception).__name__}." if exception else "",
                duration=duration,
                result=text_of(parts),
                attachments=attachments_of(parts),
                exception=exception,
                **self._event_fields(call),
            )
        ctx.journal.if_interrupted(result_of(call, parts, outcome, duration))
        return _CallResult(parts, outcome, duration)

    async def _conclude(self, call: ToolCall, tool: Tool, result: _CallResult) -> None:
        remark = self._loops.record(
            call,
            text_of(result.parts),
            attachments_of(result.parts),
            failed=result.outcome != "ok",
            polls=tool.polls,
            changes_state=tool.changes_state,
        )
        notes = []
        if remark:
            result = replace(result, parts=[*result.parts, TextPart(remark.result)])
            notes = [] if remark.pattern == "waiting" else self._report(call, remark)
        await self._record(call, result, *notes)

    async def _record(self, call: ToolCall, result: _CallResult, *notes: Note) -> None:
        parts, outcome, duration = result.parts, result.outcome, result.duration
        name, text, files = self._name(call), text_of(parts), attachments_of(parts)
        self._ctx.steps.append(ToolCallStep(name, call.arguments, text, outcome, duration, files))
        await self._ctx.record(result_of(call, parts, outcome, duration), *notes)

    def _name(self, call: ToolCall) -> str:
        tool = self._tools.get(call.name)
        return tool.name if tool else call.name[:_LONGEST_NAME]

    def _event_fields(self, call: ToolCall) -> dict[str, Any]:
        # A copy, so that no listener or callback changes what was validated and approved.
        return {"tool": self._name(call), "call_id": call.id, "arguments": deepcopy(call.arguments)}
