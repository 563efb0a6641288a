"""The agent loop: ask the model, run its tool calls, check its answer."""

from typing import Any

from atlas_core.agents.calls import ToolCalls
from atlas_core.agents.compaction import ContextWindow
from atlas_core.agents.context import RunContext
from atlas_core.agents.judge import rejection_reason
from atlas_core.agents.masking import masked
from atlas_core.agents.output import Accepted, OutputCheck, Rejected
from atlas_core.agents.tools.base import portable_name
from atlas_core.calls.replies import Reply
from atlas_core.errors import MaxStepsExceededError, OutputValidationError
from atlas_core.events import OutputRejected, Purpose, Restart
from atlas_core.messages import Message, Request
from atlas_core.providers.answer_checks.screen import follows_tool_result
from atlas_core.records.conversations import MessageEntry, Note
from atlas_core.settings import AgentSettings

_NUDGE = "Your last turn was empty. Go on with the task or, if it is done, give your answer."
#: The settings of an agent that go into each of its requests as they are.
_REQUEST_OPTIONS = (
    *("max_output_tokens", "temperature", "top_p", "seed", "presence_penalty", "frequency_penalty"),
    *("reasoning_effort", "parallel_tool_calls", "extra_body"),
)


async def answer(
    ctx: RunContext, agent: AgentSettings, calls: ToolCalls, check: OutputCheck, *, stream: bool
) -> tuple[Reply, Accepted]:
    """Go on until an answer passes every check. The caller records that answer."""
    history = ctx.journal.history
    instructions = "\n\n".join(filter(None, (agent.instructions, check.instruction)))
    options = _request_options(agent)
    # Writing to a cache costs extra, so only where more requests will follow.
    will_continue = bool(calls.offered) or ctx.journal.is_saved
    options["cache_prompt"] = will_continue and not history.has_cache_marks
    # A call that is forced at every step would leave no room for an answer.
    forces = agent.tool_choice not in (None, "auto", "none")
    if forces and history.lines[-1].message.role == "tool":
        options["tool_choice"] = None
    window = await ContextWindow.of(
        ctx,
        agent.chain,
        lambda: Request(
            history.messages(masked(instructions, ctx.engine.secrets())),
            tools=calls.offered,
            json_format=check.json_format,
            **options,
        ),
    )
    purpose: Purpose = "answer"
    rejections, nudged = 0, False
    for steps_left in reversed(range(agent.max_steps)):
        reply = await window.ask(purpose, stream=stream)
        ctx.draft.clear()
        if forces:
            options["tool_choice"] = None
        if reply.tool_calls:
            await ctx.record(MessageEntry(reply.message))
            async with ctx.within_timeout():
                await calls.answer(reply.tool_calls)
            purpose = "loop" if calls.looping else "answer"
            continue
        is_silent = not reply.text.strip() and history.lines[-1].message.role == "tool"
        if is_silent and steps_left and not nudged:
            history.add_unsaved(Message("user", _NUDGE))
            purpose, nudged = "output_retry", True
            continue
        verdict = await _verify(ctx, agent, check, reply)
        if isinstance(verdict, Accepted):
            return reply, verdict
        await _reject(ctx, reply, verdict, stream=stream)
        rejections += 1
        if rejections > agent.output_retries:
            raise OutputValidationError(
                f"No answer passed the agent's checks. The last: {verdict.reason.rstrip('.')}. "
                "Try again, or change the agent's instructions or checks on the Agents page."
            )
        purpose = "output_retry"
    raise MaxStepsExceededError(
        f"The agent reached its limit of {agent.max_steps} model calls before it had an answer. "
        "Continue the run, or raise max_steps on the Agents page.",
        limit=agent.max_steps,
    )


def _request_options(agent: AgentSettings) -> dict[str, Any]:
    options = {name: getattr(agent, name) for name in _REQUEST_OPTIONS}
    choice = agent.tool_choice and portable_name(agent.tool_choice)
    return options | {"stop": tuple(agent.stop), "tool_choice": choice}


async def _verify(
    ctx: RunContext, agent: AgentSettings, check: OutputCheck, reply: Reply
) -> Accepted | Rejected:
    verdict = check.verify(reply.text, truncated=reply.truncated)
    if isinstance(verdict, Rejected) or agent.judge is None:
        return verdict
    reason = await rejection_reason(ctx, agent.judge, verdict.text)
    if reason is None:
        return verdict
    correction = (
        f"A reviewer rejected that answer: {reason}\n"
        f"Write the whole answer again, and meet this rubric strictly: {agent.judge.rubric}"
    )
    return Rejected("judge", reason, correction)


async def _reject(ctx: RunContext, reply: Reply, verdict: Rejected, *, stream: bool) -> None:
    message = verdict.message
    if stream:
        ctx.send(Restart, kind="invalid_output", model=reply.model, message=message)
    ctx.emit(
        OutputRejected, kind=verdict.kind, model=reply.model, message=message, reason=verdict.reason
    )
    await ctx.record(Note("rejected", verdict.reason))
    exchange = verdict.exchange(reply.message)
    if not reply.text.strip() and follows_tool_result(ctx.journal.history.messages("")):
        exchange = exchange[1:]  # So that another empty turn is no failure of its model either.
    ctx.journal.history.add_unsaved(*masked(exchange, ctx.engine.secrets()))
