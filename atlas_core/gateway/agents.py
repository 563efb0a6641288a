"""`model = "agent/NAME"`: an agent's whole run, as the answer to one request for text."""

from dataclasses import replace
from typing import Any

from atlas_core import errors
from atlas_core.agents.output import OutputCheck
from atlas_core.agents.tools import Rights
from atlas_core.calls.prompts import refuse
from atlas_core.calls.replies import Reply
from atlas_core.calls.validation import check_request
from atlas_core.events import Attempt, Event, Scope
from atlas_core.gateway.exchange import Refusal
from atlas_core.gateway.http_errors import http_error
from atlas_core.gateway.routes import GatewayRequest
from atlas_core.messages import Message, Request
from atlas_core.settings import AgentSettings

PREFIX = "agent/"

#: A key is a program's: it runs no code, reads no log, and shares files with no person or key.
_KEY_RIGHTS = Rights(read_log=False, run_code=False, own_workspace=True)
#: What a request may set where the agent's settings do not.
_OPEN_OPTIONS = (
    *("temperature", "top_p", "seed", "presence_penalty", "frequency_penalty"),
    *("reasoning_effort", "max_output_tokens"),
)


def allowed_agent(call: GatewayRequest, target: str) -> str | None:
    """The agent that `target` names, or None for a chain or a model.

    Raises:
        Refusal: The key may not call it, whichever it is.
        AgentNotFoundError: The settings no longer have it.
    """
    settings, name = call.engine.settings, target.removeprefix(PREFIX)
    if name != target and name in call.key.agents:
        settings.agent(name)
        return name
    # A chain or a provider may have such a name too.
    if name == target or target in settings.chains or "agent" in settings.providers:
        call.check_allowed(target)
        return None
    message = "This key may not run that agent. Make one that may, with --agent or on the Gateway"
    raise Refusal(403, "model_not_allowed", f"{message} page.", "model")


def listed_agents(call: GatewayRequest) -> list[str]:
    """The agents that the key may run, by their names as models."""
    return [PREFIX + name for name in call.engine.settings.all_agents if name in call.key.agents]


def dropped_by_agent(agent: AgentSettings, request: Request) -> tuple[str, ...]:
    """The names of the request's fields that a run leaves out.

    Raises:
        InvalidRequestError: The answer would be wrong without one of them.
    """
    assert request.native
    for name in request.native.required:
        refuse(name, "cannot be asked of an agent")
    if request.tool_choice not in (None, "auto", "none"):
        refuse("tool_choice", "cannot force a call, since an agent uses only its own tools")
    wanted = request.json_format
    own_form = (agent.output, agent.output_schema)
    if wanted and agent.output != "text" and own_form != ("json", wanted.schema or own_form[1]):
        refuse("response_format", "cannot be met, since this agent's answer has a form of its own")
    fitted = _fitted(agent, request)
    overruled = [n for n in _OPEN_OPTIONS if getattr(request, n) not in (None, getattr(fitted, n))]
    about_tools = ("tools", "tool_choice", "parallel_tool_calls")
    ignored = [name for name in about_tools if getattr(request, name) not in (None, (), "auto")]
    return (*ignored, *overruled, *request.native.hints, *request.native.withheld)


async def run_agent(call: GatewayRequest, name: str, request: Request, scope: Scope) -> Reply:
    """The accepted answer, with the usage and cost of the whole run. Raises `Refusal`."""
    check_request(request, scope)
    agent, attempts = call.engine.settings.agent(name), list[Attempt]()
    dropped, wanted = dropped_by_agent(agent, request), request.json_format
    # The model is given a client's schema, but Atlas does not check against it: one slow pattern
    # would hold up every call of this process.
    output = OutputCheck("json", requested=wanted) if wanted and agent.output == "text" else None

    def note(event: Event) -> None:
        if isinstance(event, Attempt):
            attempts.append(event)

    try:
        run = await call.engine.runner.run(
            name,
            request.messages,
            config=_fitted(agent, request),
            user=scope.user,
            key=scope.key,
            run_id=scope.run_id,
            output=output,
            on_event=note,
            rights=_KEY_RIGHTS,
        )
    except errors.AtlasError as error:
        raise _refusal(error, attempts) from None
    return Reply(
        message=Message("assistant", run.text),
        truncated=run.truncated,
        dropped=dropped,
        model=PREFIX + name,
        usage=run.usage,
        cost=run.cost,
        attempts=tuple(attempts),
        request_id=run.request_id,
        duration=run.duration,
    )


def _fitted(agent: AgentSettings, request: Request) -> AgentSettings:
    """The agent's settings, with the request's options where it has none, or a higher limit."""
    changes: dict[str, Any] = {
        name: getattr(request, name) for name in _OPEN_OPTIONS if getattr(agent, name) is None
    }
    limits = filter(None, (agent.max_output_tokens, request.max_output_tokens))
    changes["max_output_tokens"] = min(limits, default=None)
    changes["stop"] = list(dict.fromkeys((*agent.stop, *request.stop)))
    return agent.model_copy(update=changes)


def _refusal(error: errors.AtlasError, attempts: list[Attempt]) -> Refusal:
    """The error for the client. It omits the provider's message, which may quote private text."""
    if isinstance(error, errors.NotFoundError | errors.ModelNotFoundError):
        # What the agent's settings name is no mistake of the caller's.
        error = errors.SettingsError(str(error))
    elif isinstance(error, errors.ProviderTimeoutError) and error.code == "deadline":
        error = errors.RunTimeoutError(str(error))
    answer = http_error(error)
    refusal = Refusal(answer.status, answer.code, answer.message)
    refusal.answer, refusal.attempts = replace(answer, request_id=None), attempts
    return refusal
