"""Turns the policy's decisions into real requests: fitted to the model, reserved for, and sent."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from atlas_core.budgets.caps import Cap, caps_for
from atlas_core.budgets.ledger import Reservation
from atlas_core.budgets.wording import unpriced
from atlas_core.calls.middleware import AttemptStep
from atlas_core.engine.dependencies import CallDependencies
from atlas_core.engine.extracted_text import has_extracted_text, with_extracted_text
from atlas_core.engine.liveness_probe import LivenessProbe
from atlas_core.engine.model import Model
from atlas_core.engine.output_limits import fixed_limit, own_limit
from atlas_core.engine.resume import Resumption
from atlas_core.engine.run_on import RunOn
from atlas_core.engine.send import AttemptRequest, AttemptResult, send
from atlas_core.errors import (
    AuthenticationError,
    BudgetExceededError,
    CircuitOpenError,
    ProviderError,
    UnsupportedFeatureError,
)
from atlas_core.events import Attempt, Listener, Scope
from atlas_core.messages import Completion, Media, MediaRequest, Request
from atlas_core.providers.cost_factors import answer_count, hosted_input_tokens
from atlas_core.providers.tokens import estimate_input_tokens
from atlas_core.resilience.attempter import CallTerms
from atlas_core.resilience.liveness import PROBE_SECONDS
from atlas_core.resilience.models import unsent
from atlas_core.resilience.race import RunningAttempt
from atlas_core.resilience.route import Route
from atlas_core.resilience.selection import EARLY, Obstacle
from atlas_core.settings import BudgetSettings

_PROBE_POLL_SECONDS = 0.25

_MOST_OMITTED = 8


class ModelAttempter:
    """The `resilience.attempter.Attempter` of one call to real providers."""

    #: The (model, remedy) pairs that have been applied.
    _remedies: frozenset[tuple[str, str]] = frozenset()

    def __init__(
        self,
        dependencies: CallDependencies,
        route: Route[Model],
        request: Request | MediaRequest,
        scope: Scope,
        terms: CallTerms,
        *,
        budgets: Mapping[str, BudgetSettings],
        waived: frozenset[str],
        emit: Listener,
        on_estimate: Callable[[Attempt], object],
        publish: Listener,
        on_attempt: Callable[[str], object] | None,
        sent: int,
    ) -> None:
        """`waived` budgets are charged, but refuse nothing. `sent` requests were made before.

        `on_estimate` and `publish` stand in for `emit` where an attempt runs on: see `RunOn`.
        """
        self._dependencies = dependencies
        self._timeouts = route.settings.timeouts
        self._may_probe = route.settings.hedging.enabled
        self._request = request
        self._scope = scope
        self._terms = terms
        self._budgets = budgets
        self._waived = waived
        self._emit = emit
        self._on_estimate = on_estimate
        self._publish = publish
        self._on_attempt = on_attempt
        self._sent = sent
        #: By model, the output limit that Atlas chose for its latest attempt.
        self._own_limits: dict[str, int] = {}
        #: By model, the hints that it has refused in this call.
        self._omitted: dict[str, frozenset[str]] = {}
        #: The attempts in flight that have a reservation.
        self._reserved: list[AttemptRequest] = []

    def obstacle(self, model: Model) -> Obstacle | None:
        try:
            model.client.check(model.parsed.id, self._fitted(model, self._request))
        except UnsupportedFeatureError as error:
            if error.feature == "documents" and self._turn_to_text(model):
                return self.obstacle(model)
            return Obstacle("unsupported", error)
        endpoint = model.client.endpoint
        if endpoint.needs_key and not endpoint.key:
            why = "No key is set for it, in the environment or in the dashboard."
            return Obstacle("no_key", unsent(AuthenticationError, model, why))
        if self._dependencies.drains and (drained := self._drained(model)):
            return Obstacle("drained", drained)
        if self._budgets and not model.facts_for(self._request).priced:
            for cap in self._caps(self._scope_for(model)):
                if cap.needs_price:
                    return Obstacle("unpriced", unpriced(cap, model.name))
        return None

    def amend(self, model: Model, error: ProviderError) -> bool:
        request, remedy, name = self._request, error.remedy, model.name
        if remedy is None or not isinstance(request, Request):
            # Such as a PDF with more pages than the model takes.
            return error.kind == "invalid_request" and self._turn_to_text(model)
        limit = self._own_limits.get(name)
        if remedy == "drop_hint" and error.param:
            omitted = self._omitted.get(name, frozenset())
            self._omitted[name] = omitted | {error.param}
            return error.param not in omitted and len(omitted) < _MOST_OMITTED
        if remedy == "drop_thinking":
            states = (part.state for message in request.messages for part in message.parts)
            helps = any(state and state.model in (name, None) for state in states)
        elif limit is None and request.max_output_tokens is None:
            return False  # No limit was sent, so only another sample can help.
        else:
            helps = limit is not None and limit < own_limit(request, model.facts, doubled=True)
        if helps and (name, remedy) not in self._remedies:
            self._remedies |= {(name, remedy)}
            return True
        error.should_retry = False
        return False

    async def attempt(self, model: Model, running: RunningAttempt) -> AttemptResult:
        scope = self._scope_for(model)
        if running.purpose:
            scope = replace(scope, purpose=running.purpose)
        middleware = self._dependencies.middleware
        if not middleware.has("attempt"):
            return await self._send(model, running, self._request, scope)
        results: list[AttemptResult] = []

        async def innermost(step: AttemptStep) -> Completion | Media:
            results.append(await self._send(model, running, step.request, step.scope))
            return results[-1].answer

        try:
            answer = await middleware.wrap("attempt", innermost)(
                AttemptStep(scope, model.name, self._request)
            )
        except ProviderError as error:
            error.provider, error.model = model.parsed
            raise
        return AttemptResult(model.name, answer, results[-1].record if results else None)

    async def probe(self, model: Model, seconds: float) -> bool | None:
        scope = replace(self._scope_for(model), purpose="probe")
        caps, connect = self._caps(scope), self._timeouts.connect
        probe = LivenessProbe(self._dependencies, model, scope, caps, self._emit, seconds, connect)
        return await probe.send(self._request)

    def detach(self, task: asyncio.Task[Any]) -> None:
        self._dependencies.running.adopt(task)

    async def _send(
        self, model: Model, running: RunningAttempt, request: Request | MediaRequest, scope: Scope
    ) -> AttemptResult:
        on_delta = running.on_delta if self._terms.stream else None
        resumption = None
        if running.prefix and isinstance(request, Request):
            resumption = Resumption(model, request, running.prefix, running.on_delta)
            request, on_delta = resumption.request, resumption.on_delta
        request, reservation = await self._prepare(model, request, scope, running)
        self._sent += 1
        attempt = AttemptRequest(
            model,
            request,
            scope,
            running.watchdog,
            self._timeouts.connect,
            on_delta,
            reservation,
            self._sent,
            self._terms.workload,
            running,
        )
        if self._on_attempt:
            self._on_attempt(model.name)
        if reservation:
            self._reserved.append(attempt)
            if on_delta is None and _is_worth_waiting_for(model, reservation):
                clock, seconds = self._dependencies.clock, self._timeouts.response
                attempt.run_on = RunOn(
                    clock, seconds, self._on_estimate, self._publish, self._check
                )
        try:
            result = await send(self._dependencies, attempt, self._emit)
        finally:
            if reservation:
                self._reserved.remove(attempt)
        return resumption.completed(result) if resumption else result

    async def _prepare(
        self, model: Model, request: Request | MediaRequest, scope: Scope, running: RunningAttempt
    ) -> tuple[Request | MediaRequest, Reservation | None]:
        """The request as this model gets it, and the money set aside for it."""
        request = self._fitted(model, request)
        caps, most, answers, added = self._caps(scope), None, 1, 0
        if isinstance(request, Request):
            if caps and (request.native or request.extra_body):
                answers, added = answer_count(request), hosted_input_tokens(request)
            if (model.name, "drop_thinking") in self._remedies:
                messages = tuple(message.without_state() for message in request.messages)
                request = replace(request, messages=messages)
            if model.name in self._omitted:
                request = replace(request, omit=self._omitted[model.name])
            if not request.max_output_tokens and (
                caps or model.client.needs_output_limit(model.parsed.id)
            ):
                doubled = (model.name, "raise_output_limit") in self._remedies
                most = own_limit(request, model.facts, doubled=doubled)
        reservation = None
        if caps:
            fixed = (fixed_limit(request) or 0) * answers
            reserve = partial(
                self._dependencies.ledger.reserve,
                caps,
                scope=scope,
                model=model.name,
                facts=model.facts_for(request),
                input_tokens=estimate_input_tokens(request) + added,
                output_limit=fixed or None,
                most_output=fixed or (most or 0) * answers,
                deadline=running.watchdog.deadline,
                emit=self._emit,
            )
            reservation = await (self._reserve_hedge(reserve) if self._reserved else reserve())
        if most and isinstance(request, Request):
            limit = max(1, reservation.output_limit // answers) if reservation else most
            self._own_limits[model.name] = limit
            request = replace(request, max_output_tokens=limit)
        return request, reservation

    def _turn_to_text(self, model: Model) -> bool:
        """From now on, send the model its documents' text. False if that changes nothing."""
        request, remedy = self._request, (model.name, "extracted_text")
        helps = isinstance(request, Request) and has_extracted_text(request)
        if helps and remedy not in self._remedies:
            self._remedies |= {remedy}
            return True
        return False

    def _fitted(self, model: Model, request: Request | MediaRequest) -> Request | MediaRequest:
        as_text = self._remedies and (model.name, "extracted_text") in self._remedies
        if as_text and isinstance(request, Request):
            request = with_extracted_text(request)
        return model.with_params(request)

    async def _reserve_hedge(self, reserve: Callable[..., Awaitable[Reservation]]) -> Reservation:
        """Reserve for an attempt beside others of its call.

        Where the budget has no room for both, it shares the reservation of an attempt that cannot
        be billed for much: one at a model that seems hung, or a stream that is closed as soon as
        the other begins. Any other may be billed in full, so the hedge waits for room.
        """
        with suppress(BudgetExceededError):
            return await reserve(if_blocked="refuse")
        terms, now = self._terms, self._dependencies.clock.monotonic()
        patience = terms.longest_wait or math.inf
        # Hedges for a caller's patience are not limited to a share of calls, and start late.
        closes_soon = terms.stream is not None and patience == math.inf
        if not closes_soon:
            await self._await_probes(min(PROBE_SECONDS, (terms.began + patience - now) / 4))
        shared = (each.reservation for each in self._reserved if closes_soon or _is_silent(each))
        return await reserve(beside=tuple(filter(None, shared)))

    async def _await_probes(self, seconds: float) -> None:
        """Give the silent models of the attempts in flight that long to show a sign of life."""
        clock = self._dependencies.clock
        until = clock.monotonic() + seconds
        for attempt in filter(_is_silent, self._reserved):
            self._check(attempt.model)
        while (left := until - clock.monotonic()) > EARLY and any(
            _is_silent(each) and not each.model.state.model_breaker.is_stalled
            for each in self._reserved
        ):
            await clock.sleep(min(left, _PROBE_POLL_SECONDS))

    def _check(self, model: Model) -> None:
        if self._may_probe and (
            task := model.state.liveness.check(partial(self.probe, model), self._scope)
        ):
            self.detach(task)

    def _scope_for(self, model: Model) -> Scope:
        if self._scope.traffic == "sandbox" and not model.client.endpoint.scripted:
            return replace(self._scope, traffic="live")
        return self._scope

    def _caps(self, scope: Scope) -> tuple[Cap, ...]:
        return caps_for(self._budgets, scope, waived=self._waived) if self._budgets else ()

    def _drained(self, model: Model) -> ProviderError | None:
        drains, now = self._dependencies.drains, self._dependencies.clock.now()
        for drain in filter(None, (drains.get(model.name), drains.get(model.parsed.provider))):
            if self._scope.traffic != "probe" and (drain.until is None or drain.until > now):
                why, left = f"An operator drained it: {drain.reason}", drain.until
                retry_after = left and left - now
                return unsent(CircuitOpenError, model, why, code="drained", retry_after=retry_after)
        return None


def _is_silent(attempt: AttemptRequest) -> bool:
    return not attempt.model.is_alive_since(attempt.watchdog.sent or 0.0)


def _is_worth_waiting_for(model: Model, reservation: Reservation) -> bool:
    """Whether to keep an abandoned request open, to learn its cost.

    Not if it counts against no cap, or if its server answers one request at a time.
    """
    counts = reservation.need.nanos or any(cap.tokens for cap in reservation.request.caps)
    return bool(counts) and not model.state.liveness.queues
