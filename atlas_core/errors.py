"""Every error that Atlas raises. Each has a `kind` and a `user_message` with a next step."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from atlas_core.messages import Usage

if TYPE_CHECKING:
    import httpx

#: How a request must change for another attempt to stand a chance.
Remedy = Literal["raise_output_limit", "drop_thinking", "drop_hint"]
#: The `code` of an attempt whose model kept repeating its own text.
REPETITION = "repetition"
#: The `code` of an attempt whose server read only a part of the prompt.
PROMPT_CUT = "prompt_cut"


class AtlasError(Exception):
    """The base class of every error that Atlas raises."""

    kind: ClassVar[str] = "error"
    #: The id of the failed request in the log; None where none was started.
    request_id: str | None = None
    #: The chain or "provider/model" that the failed call asked for.
    target: str | None = None
    #: The `events.Attempt` records of the failed call.
    attempts: tuple[Any, ...] = ()
    #: If the error ended an agent's run, the steps that were done before it.
    steps: tuple[Any, ...] = ()

    @property
    def user_message(self) -> str:
        """What happened, and what to do next."""
        return str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # Keyword-only constructors defeat the default, and errors cross process pools.
        return _restore, (type(self), self.args, self.__dict__)


def _restore(cls: type[AtlasError], args: tuple[Any, ...], state: dict[str, Any]) -> AtlasError:
    error = cls.__new__(cls, *args)
    error.__dict__.update(state)
    return error


def kind_of(error: BaseException) -> str:
    """The kind that the log records for `error`: its own, "error" or "cancelled"."""
    if isinstance(error, AtlasError):
        return error.kind
    return AtlasError.kind if isinstance(error, Exception) else "cancelled"


def describe_wait(seconds: float) -> str:
    """`seconds` in words, rounded up, such as "3 minutes"."""
    for unit, size in (("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return f"{math.ceil(seconds / size)} {unit}s"
    whole = max(1, math.ceil(seconds))
    return "1 second" if whole == 1 else f"{whole} seconds"


class ProviderError(AtlasError):
    """A provider failed or refused. Keys are already taken out of the message and both bodies.

    Attributes:
        provider_message: The provider's own words.
        provider: The provider's name in the settings; None where Atlas itself refused.
        model: The provider's id of the model.
        status_code: The HTTP status, if there was a response.
        code: The provider's error code, or the name of the timeout or option at fault.
        response_body: The decoded body.
        raw_response: The `httpx.Response`.
        retry_after: Seconds that the provider asked to wait.
        provider_request_id: The id to quote to the provider's support.
    """

    kind: ClassVar[str] = "provider"
    #: Completes "<model> …".
    summary: ClassVar[str] = "failed"
    advice: ClassVar[str] = "Try again {when}."

    def __init__(
        self,
        provider_message: str = "",
        *,
        provider: str | None = None,
        model: str | None = None,
        status_code: int | None = None,
        code: str | None = None,
        param: str | None = None,
        response_body: Any = None,
        raw_response: "httpx.Response | None" = None,
        retry_after: float | None = None,
        provider_request_id: str | None = None,
        usage: Usage | None = None,
        should_retry: bool = True,
        blameless: bool = False,
        remedy: Remedy | None = None,
    ) -> None:
        super().__init__(provider_message)
        self.provider_message = provider_message
        self.provider = provider
        #: The provider's own id of the model; `source` joins the two.
        self.model = model
        self.status_code = status_code
        self.code = code
        #: The request's parameter at fault, where the provider named one.
        self.param = param
        self.response_body = response_body
        self.raw_response = raw_response
        self.retry_after = retry_after
        self.provider_request_id = provider_request_id
        #: Tokens that the provider reported for the failed attempt.
        self.usage = usage
        #: False where the provider forbade sending this request again.
        self.should_retry = should_retry
        #: The caller or the model's sampling caused this, so no breaker counts it.
        self.blameless = blameless
        self.remedy = remedy

    @property
    def source(self) -> str:
        """The model that failed, as "provider/model"."""
        return "/".join(filter(None, (self.provider, self.model))) or "The provider"

    @property
    def user_message(self) -> str:
        return f"{self.source} {self.summary}. {self._next_step()}"

    def _next_step(self) -> str:
        wait = describe_wait(self.retry_after) if self.retry_after else "a moment"
        return self.advice.format(when=f"in {wait}")

    def __str__(self) -> str:
        status = f" (HTTP {self.status_code})" if self.status_code else ""
        said = f": {self.provider_message}" if self.provider_message else ""
        return f"{self.source} {self.summary}{status}{said}"


class AuthenticationError(ProviderError):
    """The provider's key is missing, or was rejected. It is not retried."""

    kind = "auth"
    summary = "has no key that works"
    advice = "Check the provider's key on the Providers page."


class AuthorizationError(ProviderError):
    """The key is valid, but its account or region may not use the model. It is not retried."""

    kind = "permission"
    summary = "denied access"
    advice = "Check what this account and region may use, or choose another model."


class RateLimitError(ProviderError):
    """The provider is limiting requests. `retry_after` has its wait, if it named one."""

    kind = "rate_limit"
    summary = "is limiting requests"


class OverloadedError(RateLimitError):
    """The provider has no capacity now, for any caller."""

    kind = "overloaded"
    summary = "is busy"


class QuotaExceededError(ProviderError):
    """The account's credit or quota at the provider is spent. It is not retried."""

    kind = "quota"
    summary = "has spent its quota"
    advice = "Add credit or raise the limit at the provider, or choose another model."


class InvalidRequestError(ProviderError):
    """The provider, or Atlas itself, refused the request. Sending it again will not help."""

    kind = "invalid_request"
    summary = "refused the request"
    advice = "Change the request or its options; sending it again will not help."

    @property
    def user_message(self) -> str:
        # With no provider, Atlas itself refused, and its message says what to change.
        return super().user_message if self.provider else self.provider_message

    def __str__(self) -> str:
        return super().__str__() if self.provider else self.provider_message


class ContextOverflowError(InvalidRequestError):
    """The prompt does not fit the model's context window."""

    kind = "context_overflow"
    summary = "cannot take this much text"
    advice = "Shorten the message, start a new conversation or choose a larger model."


class ContentFilterError(ProviderError):
    """The provider's content policy blocked the prompt or the answer."""

    kind = "content_filter"
    summary = "declined under its content policy"
    advice = "Rephrase the request."


class ModelNotFoundError(ProviderError):
    """The provider does not know the model: it is misspelt or retired."""

    kind = "model_not_found"
    summary = "is not a model that its provider knows"
    advice = "It may be misspelt or retired: pick one from the list on the Providers page."


class ServerError(ProviderError):
    """The provider reported an internal error."""

    kind = "server"
    summary = "had an internal error"


class ProviderConnectionError(ProviderError):
    """The provider could not be reached, or the connection broke before the answer."""

    kind = "connection"
    summary = "could not be reached"
    advice = "Check its URL and the network, then try again."


class ProviderTimeoutError(ProviderError):
    """A timeout was reached. `code` names it, such as "first_token" or "deadline"."""

    kind = "timeout"
    summary = "took too long"
    advice = "Try again, or allow more time on the Chains page."


class RunTimeoutError(ProviderTimeoutError):
    """An agent's run reached its `timeout` while no model was being asked, as in a tool."""

    def __str__(self) -> str:
        return self.provider_message

    @property
    def user_message(self) -> str:
        return self.provider_message


class StreamInterruptedError(ProviderError):
    """A stream ended before its finish marker. The text so far is not a whole answer."""

    kind = "stream_interrupted"
    summary = "stopped in mid-answer"


class MalformedResponseError(ProviderError):
    """The provider's response could not be decoded, or held no usable answer."""

    kind = "malformed_response"
    summary = "sent an answer that cannot be used"


#: Waiting cures none of these.
_LASTING_KINDS = ("auth", "quota", "model_not_found", "permission")


class CircuitOpenError(ProviderError):
    """No request was sent. `code` is the kind of error that opened the breaker, or "drained"."""

    kind = "circuit_open"
    summary = "is out of use for now"
    advice = "Try again {when}; the Health page says why."

    @property
    def user_message(self) -> str:
        if self.code in _LASTING_KINDS:
            cause = ATTEMPT_ERRORS[self.code]
            return f"{self.source} {cause.summary}. {cause.advice}"
        return super().user_message


class AllModelsFailedError(ProviderError):
    """Every model of `chain` failed. `errors` holds each one's last error, in the chain's order."""

    kind = "all_models_failed"
    advice = "Try again {when}, or check the Health page."

    def __init__(self, errors: Sequence[AtlasError], chain: str) -> None:
        waits = [e.retry_after for e in errors if isinstance(e, ProviderError)]
        soonest = min((wait for wait in waits if wait is not None), default=None)
        super().__init__("; ".join(map(str, errors)), retry_after=soonest)
        self.errors = tuple(errors)
        self.chain = chain

    @property
    def user_message(self) -> str:
        reasons = "; ".join(
            f"{e.source} {e.summary}" if isinstance(e, ProviderError) else str(e).rstrip(".")
            for e in self.errors
        )
        return f"No model of chain {self.chain} could answer: {reasons}. {self._next_step()}"

    def _next_step(self) -> str:
        causes = [str(e.code) if isinstance(e, CircuitOpenError) else e.kind for e in self.errors]
        if causes and all(cause in _LASTING_KINDS for cause in causes):
            return ATTEMPT_ERRORS[causes[0]].advice
        return super()._next_step()

    def __str__(self) -> str:
        return f"Every model of chain {self.chain} failed: {self.provider_message}"


class BudgetExceededError(AtlasError):
    """A budget has no room for the call, so it was not sent.

    Attributes:
        budget: The budget's name.
        resets_at: When it resets, in its own time zone; None for a budget per run.
    """

    kind = "budget"

    def __init__(self, message: str, *, budget: str, resets_at: datetime | None = None) -> None:
        super().__init__(message)
        self.budget = budget
        self.resets_at = resets_at


class _RunStoppedError(AtlasError):
    """A guard ended an agent's run."""

    def __init__(self, message: str, *, steps: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.steps = tuple(steps)


class LoopDetectedError(_RunStoppedError):
    """An agent kept repeating its tool calls after a warning. `steps` holds them."""

    kind = "loop"


class MaxStepsExceededError(_RunStoppedError):
    """A run reached `limit`, its agent's `max_steps` or `max_tool_calls`, with no answer."""

    kind = "max_steps"

    def __init__(self, message: str, *, limit: int, steps: Sequence[Any] = ()) -> None:
        super().__init__(message, steps=steps)
        self.limit = limit


class OutputValidationError(_RunStoppedError):
    """No answer passed the output check or the judge, or the judge gave no verdict."""

    kind = "invalid_output"


class UnsupportedFeatureError(AtlasError):
    """Raised before any request. `feature` is the operation or option that the model lacks."""

    kind = "unsupported"

    def __init__(self, message: str, *, feature: str | None = None) -> None:
        super().__init__(message)
        self.feature = feature


class SettingsError(AtlasError):
    """The settings are not valid. The message names each wrong key, with the cause."""

    kind = "settings"


class SettingsConflictError(SettingsError):
    """The settings were not saved, because someone else saved a revision first."""


class UnpricedModelError(SettingsError):
    """A dollar budget applies, and the model has no known price."""

    kind = "unpriced"


class StorageError(AtlasError):
    """The database cannot be opened, read or written."""

    kind = "storage"


class ConversationBusyError(AtlasError):
    """Another run is using the conversation, or it was deleted during this run."""

    kind = "conversation_busy"


class AccessDeniedError(AtlasError):
    """The person's role, or the gateway key, does not allow the action."""

    kind = "access_denied"


class NotFoundError(AtlasError):
    """The settings or the tool registry have nothing called `name`."""

    kind: ClassVar[str] = "not_found"
    noun: ClassVar[str] = "item"

    def __init__(self, name: str, known: Sequence[str] = ()) -> None:
        choices = f"Choose from: {', '.join(sorted(known))}." if known else "Add one first."
        super().__init__(f"There is no {self.noun} named {name[:100]!r}. {choices}")
        self.name = name


class ProviderNotFoundError(NotFoundError):
    """The settings have no provider of this name."""

    kind = "provider_not_found"
    noun = "provider"


class ChainNotFoundError(NotFoundError):
    """The target is neither a chain of the settings nor a valid "provider/model"."""

    kind = "chain_not_found"
    noun = "chain"


class AgentNotFoundError(NotFoundError):
    """The settings have no agent of this name."""

    kind = "agent_not_found"
    noun = "agent"


class ToolNotFoundError(NotFoundError):
    """No tool of this name is built in, registered or offered by an MCP server."""

    kind = "tool_not_found"
    noun = "tool"


#: The errors that one attempt can end in, by kind.
ATTEMPT_ERRORS: dict[str, type[ProviderError]] = {
    error.kind: error
    for error in (
        AuthenticationError,
        AuthorizationError,
        RateLimitError,
        OverloadedError,
        QuotaExceededError,
        InvalidRequestError,
        ContextOverflowError,
        ContentFilterError,
        ModelNotFoundError,
        ServerError,
        ProviderConnectionError,
        ProviderTimeoutError,
        StreamInterruptedError,
        MalformedResponseError,
    )
}
