"""Atlas's errors as HTTP responses in OpenAI's shape, which are safe to show to a caller."""

import logging
import math
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from atlas_core import errors
from atlas_core.errors import AtlasError, ProviderError
from atlas_core.providers.protocols.openai_chat.write import ChatWriter

if TYPE_CHECKING:
    from starlette.applications import Starlette

logger = logging.getLogger("atlas")

_MISCONFIGURED = "This service has a configuration error. Its operator can find it in the log."
_KEY_REJECTED = ("auth", "permission")

#: Status, code and message by kind, where the error's own words would say too much.
_ANSWERS = {
    "rate_limit": (429, "rate_limit_exceeded", "Every model is limiting requests."),
    "invalid_request": (400, "invalid_request", "The model refused the request."),
    "context_overflow": (400, "context_length_exceeded", "The prompt is too long for the model."),
    "content_filter": (400, "content_filter", "The model declined under its content policy."),
    "model_not_found": (404, "model_not_found", "The provider does not know this model."),
    "auth": (502, "configuration_error", _MISCONFIGURED),
    "permission": (502, "configuration_error", _MISCONFIGURED),
    "settings": (500, "configuration_error", _MISCONFIGURED),
    "unpriced": (500, "configuration_error", _MISCONFIGURED),
    "storage": (503, "storage", "The service cannot reach its database. Try again later."),
    "stream_interrupted": (503, "stream_interrupted", "The model stopped in mid-answer."),
    "loop": (502, "loop", "The model kept repeating itself, and was stopped."),
    "max_steps": (502, "max_steps", "The model took too many steps, and was stopped."),
    "tool_server": (503, "tool_server", "A server with the agent's tools cannot be reached."),
    "invalid_output": (502, "invalid_output", "The model gave no answer that passed its checks."),
}
#: The status by kind, where the error's own words are meant for the caller.
_STATUSES = {"budget": 429, "unsupported": 400, "access_denied": 403, "conversation_busy": 409}


@dataclass(frozen=True, slots=True)
class HttpError:
    """An Atlas error as an HTTP response in OpenAI's shape. Send `status`, `headers` and `body`."""

    status: int
    code: str
    message: str
    #: The parameter at fault.
    param: str | None = None
    #: Whole seconds until another try makes sense.
    retry_after: int | None = None
    #: False where Atlas has already retried, or where another try cannot help.
    should_retry: bool = False
    request_id: str | None = None

    @property
    def body(self) -> dict[str, Any]:
        """The JSON body."""
        return ChatWriter.error_body(self.status, self.code, self.message, self.param)

    @property
    def headers(self) -> dict[str, str]:
        """The headers: whether and when to retry, and the request's id."""
        headers = {"x-should-retry": "true" if self.should_retry else "false"}
        if self.retry_after is not None:
            headers["retry-after"] = str(self.retry_after)
        if self.request_id:
            headers["x-request-id"] = self.request_id
        if self.status == 401:
            headers["www-authenticate"] = "Bearer"
        return headers


def http_error(error: AtlasError) -> HttpError:
    """Translate an Atlas error into an HTTP response that is safe to send to your own clients.

    A rejected provider key is also logged as critical, on the logger "atlas".

    Args:
        error: What a call or a run raised.

    Returns:
        The response. It holds nothing that a provider said, and no key or address.
    """
    causes = error.errors if isinstance(error, errors.AllModelsFailedError) else (error,)
    for cause in causes:
        if _kind(cause) in _KEY_REJECTED and isinstance(cause, ProviderError):
            logger.critical("Configuration error: %s", cause.user_message)
    status, code, message = _answer(error, causes)
    if status == 500:
        logger.error("Request %s failed: %s", error.request_id, error)
    wait = _wait(error) if status in (429, 503) else None
    if code == "rate_limit_exceeded":
        wait = wait or 1
    return HttpError(status, code, message, _param(error), wait, request_id=error.request_id)


def install_error_handler(app: "Starlette") -> None:
    """Make a web app answer every uncaught Atlas error with `http_error`.

    Args:
        app: A Starlette or FastAPI app.
    """
    from starlette.responses import JSONResponse

    async def handle(_request: object, error: Exception) -> JSONResponse:
        assert isinstance(error, AtlasError)
        answer = http_error(error)
        return JSONResponse(answer.body, answer.status, answer.headers)

    app.add_exception_handler(AtlasError, handle)


def _kind(error: AtlasError) -> str:
    """The kind that decides the status. For an open breaker, it may be the kind that opened it."""
    opened_by = error.code if isinstance(error, errors.CircuitOpenError) else None
    return opened_by if opened_by in (*_KEY_REJECTED, "model_not_found") else error.kind


def _answer(error: AtlasError, causes: tuple[AtlasError, ...]) -> tuple[int, str, str]:
    if isinstance(error, errors.NotFoundError):
        # Without the list of names that do exist.
        return 404, error.kind, f"There is no {error.noun} named {error.name[:100]!r}."
    if isinstance(error, errors.RunTimeoutError):
        return 504, "timeout", "The agent reached its time limit before it had an answer."
    if error.kind in _STATUSES:
        code = "budget_exceeded" if error.kind == "budget" else error.kind
        return _STATUSES[error.kind], code, error.user_message
    if _is_own_refusal(error):
        return 400, _ANSWERS[error.kind][1], error.user_message
    if isinstance(error, errors.AllModelsFailedError):
        # A model that could never have served this request says nothing about the outage.
        kinds = {_kind(cause) for cause in causes} - {"unsupported"}
        answers = {_ANSWERS.get(kind) for kind in kinds}
        if len(answers) == 1 and kinds <= {"rate_limit", "unpriced", *_KEY_REJECTED}:
            return _ANSWERS[kinds.pop()]
    elif _kind(error) in _ANSWERS and not _is_retired_from_chain(error):
        return _ANSWERS[_kind(error)]
    if isinstance(error, ProviderError):
        return 503, error.kind, "No model can answer now. Try again later."
    return 500, "internal_error", "The service had an internal error."


def _is_retired_from_chain(error: AtlasError) -> bool:
    """Whether the missing model was chosen by a chain, and so is no mistake of the caller's."""
    if not isinstance(error, ProviderError) or _kind(error) != "model_not_found":
        return False
    return error.target not in (None, error.source)


def _is_own_refusal(error: AtlasError) -> bool:
    from_atlas = isinstance(error, errors.InvalidRequestError) and not error.provider
    return from_atlas and getattr(error, "status_code", None) is None


def _param(error: AtlasError) -> str | None:
    if isinstance(error, errors.UnsupportedFeatureError):
        return error.feature
    return error.code if isinstance(error, ProviderError) and _is_own_refusal(error) else None


def _wait(error: AtlasError) -> int | None:
    seconds = None
    if isinstance(error, ProviderError):
        seconds = error.retry_after
    elif isinstance(error, errors.BudgetExceededError) and error.resets_at:
        seconds = error.resets_at.timestamp() - time.time()
    return None if seconds is None else max(1, math.ceil(seconds))
