"""Holds each gateway key to its requests and tokens a minute."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from atlas_core.calls.middleware import CallStep, Next, RunStep, SwitchedMiddleware
from atlas_core.engine import Engine
from atlas_core.errors import AtlasError
from atlas_core.events import Scope, new_id
from atlas_core.gateway.exchange import Refusal
from atlas_core.messages import Request
from atlas_core.providers.tokens import estimate_input_tokens, estimate_output_tokens
from atlas_core.resilience.limit import Limit
from atlas_core.resilience.limiter import PENDING_SECONDS, Limiter, Permit
from atlas_core.services.keyring import Keyring

_UNITS = {"rpm": "requests", "tpm": "tokens"}
_POLL_SECONDS = 0.05
# What an answer is expected to take, until the key has had one.
_FIRST_OUTPUT_TOKENS = 500.0
_NEWEST_ANSWERS_WEIGHT = 0.2
# The estimate of a prompt errs high, so only one far past the limit is surely too large.
_SURELY_TOO_LARGE = 2


class KeyLimits(SwitchedMiddleware):
    """Refuses a call that its key has no room for. A call's retries and fallbacks count once."""

    def __init__(self, engine: Engine, keyring: Keyring) -> None:
        self._engine = engine
        self._keyring = keyring
        self._usual_output: dict[str | None, float] = {}

    def is_on(self) -> bool:
        return bool(self._keyring.limits)

    async def run(self, step: RunStep, call_next: Next[RunStep]) -> Any:
        """An agent's run is one request. Once it has begun, no limit stops it half-way."""
        if limits := self._keyring.limits.get(step.scope.key or ""):
            self._limiter.release(await self._admit(limits, 1), tokens=0)
        return await call_next(step)

    async def call(self, step: CallStep, call_next: Next[CallStep]) -> Any:
        """Takes an estimate of the call's tokens, and corrects it by the usage."""
        limits = self._keyring.limits.get(step.scope.key or "")
        if not limits:
            return await call_next(step)
        permit = await self._permit_for(step, limits)
        try:
            reply = await call_next(step)
        except AtlasError as error:
            used = sum(attempt.usage.total_tokens for attempt in error.attempts)
            self._limiter.release(permit, tokens=used)
            raise
        # A cancelled call keeps its estimate.
        self._limiter.release(permit, tokens=reply.usage.total_tokens)
        if isinstance(step.request, Request):
            output = reply.usage.output_tokens
            usual = self._usual_output.get(step.scope.key, output)
            self._usual_output[step.scope.key] = usual + _NEWEST_ANSWERS_WEIGHT * (output - usual)
        return reply

    @property
    def _limiter(self) -> Limiter:
        return self._engine.snapshot.states.limiter

    async def _permit_for(self, step: CallStep, limits: Sequence[Limit]) -> Permit:
        by_tokens = [limit for limit in limits if limit.metric == "tpm"]
        prompt = estimate_input_tokens(step.request) if by_tokens else 0
        if isinstance(request := step.request, Request):
            usual = self._usual_output.get(step.scope.key, _FIRST_OUTPUT_TOKENS)
            output = int(min(usual, request.max_output_tokens or usual))
        else:
            output = estimate_output_tokens(request)
        if step.scope.agent:
            return self._limiter.take(by_tokens, prompt + output, _own_scope())
        if by_tokens and prompt > _SURELY_TOO_LARGE * by_tokens[0].value:
            message = f"The request is larger than this key's limit of {_rate(by_tokens[0])}."
            raise _refusal(message, None)
        return await self._admit(limits, prompt + output)

    async def _admit(self, limits: Sequence[Limit], tokens: int) -> Permit:
        clock, scope = self._engine.clock, _own_scope()
        give_up = clock.monotonic() + PENDING_SECONDS
        while True:
            room, limit = self._limiter.room(limits, tokens, scope)
            if limit is None:
                return self._limiter.take(limits, tokens, scope)
            if room == "full" or clock.monotonic() >= give_up:
                wait = math.ceil(limit.frees_in(clock.monotonic(), limit.need(tokens)))
                message = f"This key is at its limit of {_rate(limit)}. Try again in {wait} s."
                raise _refusal(message, wait)
            await clock.sleep(_POLL_SECONDS)


def _own_scope() -> Scope:
    """A new user for each call, so that the limiter holds none of a key's limit back for others."""
    return Scope(user=new_id())


def _rate(limit: Limit) -> str:
    return f"{limit.value:,} {_UNITS[limit.metric]} a minute"


def _refusal(message: str, wait: int | None) -> Refusal:
    refusal = Refusal(429, "rate_limit_exceeded", message)
    refusal.answer = replace(refusal.answer, retry_after=wait, should_retry=wait is not None)
    return refusal
