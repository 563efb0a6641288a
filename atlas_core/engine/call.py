"""A whole call: its route, a budget's second chain, the closing event and the reply."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from operator import attrgetter
from typing import Any

from atlas_core.budgets.caps import holder_of
from atlas_core.calls.replies import MediaReply, Reply
from atlas_core.calls.validation import check_request
from atlas_core.engine.attempter import ModelAttempter
from atlas_core.engine.dependencies import CallDependencies
from atlas_core.engine.model import Model
from atlas_core.engine.progress import NOTHING
from atlas_core.engine.send import AttemptResult
from atlas_core.engine.snapshot import Snapshot
from atlas_core.errors import REPETITION, AtlasError, BudgetExceededError, kind_of
from atlas_core.events import (
    Attempt,
    BudgetEvent,
    CallFinished,
    Event,
    Listener,
    LoopDetected,
    Scope,
    new_id,
)
from atlas_core.messages import (
    Completion,
    EmbeddingRequest,
    MediaRequest,
    OnDelta,
    Request,
    operation_of,
)
from atlas_core.providers.tokens import estimate_input_tokens
from atlas_core.resilience.attempter import CallTerms
from atlas_core.resilience.balancing import balanced
from atlas_core.resilience.chain import ChainCall
from atlas_core.resilience.latency import workload_of
from atlas_core.resilience.route import Route
from atlas_core.resilience.stream import CallerStream
from atlas_core.settings import BudgetSettings

_NOT_FAILED = frozenset({"ok", "superseded"})
_kind, _number = attrgetter("kind"), attrgetter("number")


@dataclass(slots=True)
class Caller:
    """A caller's callbacks and time limits. See `Engine.complete`."""

    on_text: Callable[[str], object] | None = None
    on_delta: OnDelta | None = None
    on_event: Listener | None = None
    on_attempt: Callable[[str], object] | None = None
    on_lead: Callable[[str], object] | None = None
    restartable: bool = False
    timeout: float | None = None
    patience: float | None = None

    def new_stream(self) -> CallerStream | None:
        if self.on_text is None and self.on_delta is None:
            return None
        return CallerStream(self.on_text, self.on_delta, self.on_lead, restartable=self.restartable)


class ModelCall:
    """One call, from its checked request to its reply. It learns of attempts by their events."""

    _chain: ChainCall[Model, AttemptResult] | None = None

    def __init__(
        self,
        dependencies: CallDependencies,
        snapshot: Snapshot,
        request: Request | MediaRequest,
        scope: Scope,
        caller: Caller,
        publish: Listener,
    ) -> None:
        """`publish` hands an event to the log and the listeners. Raises `InvalidRequestError`."""
        characters = check_request(request, scope, caller.timeout)
        self._dependencies = dependencies
        self._snapshot = snapshot
        self._request = request
        self._scope = scope
        self._caller = caller
        self._publish = publish
        self._attempts: list[Attempt] = []
        self._ended = False
        stream, is_text = caller.new_stream(), isinstance(request, Request)
        is_embedding = isinstance(request, EmbeddingRequest)
        mode = "stream" if stream else operation_of(request)
        self._terms = CallTerms(
            dependencies.clock.monotonic(),
            stream,
            caller.timeout,
            caller.patience,
            workload_of(mode, getattr(request, "reasoning_effort", None), characters),
            repeatable=is_text or is_embedding,
            predictable=is_embedding,
            input_tokens=characters // 4,
            output_limit=getattr(request, "max_output_tokens", None),
        )

    async def run(self, route: Route[Model]) -> Reply | MediaReply:
        """Ask the route's models or, under a spent budget, those of its `when_spent`."""
        route = self._balanced(route)
        first, scope = route, _scoped(self._scope, route)
        if isinstance(self._request, EmbeddingRequest):
            route = _same_model_only(route)
        budgets: Mapping[str, BudgetSettings] = self._snapshot.settings.budgets
        if scope.traffic == "sandbox":
            budgets = {**budgets, **self._dependencies.sandbox_budgets(self._request)}
        waived: frozenset[str] = frozenset()
        in_use: set[str] = set()
        try:
            asking = scope
            while True:
                for model in route.candidates:
                    if not model.has_facts:
                        await asyncio.to_thread(getattr, model, "facts")
                try:
                    result = await self._new_chain(route, asking, budgets, waived).run()
                    break
                except BudgetExceededError as error:
                    in_use.update(model.name for model in route.entries[0])
                    route = self._route_when_spent(error, budgets, waived, asking, route, in_use)
                    route = self._balanced(route)
                    waived, asking = waived | {error.budget}, _scoped(asking, route)
        except BaseException as error:
            abandoned = self._chain is not None and self._chain.abandoned
            self._finish(first, scope, "abandoned" if abandoned else kind_of(error))
            if isinstance(error, AtlasError):
                error.request_id, error.attempts = scope.run_id, tuple(self._attempts)
                error.target = first.chain or first.candidates[0].name
            raise
        return self._reply(result, scope, self._finish(first, scope, "ok"))

    def _balanced(self, route: Route[Model]) -> Route[Model]:
        if not route.has_pools or self._scope.traffic == "drill":
            return route
        dependencies, terms = self._dependencies, self._terms
        affinity = dependencies.affinities.of(self._request, self._scope)
        return balanced(route, affinity, terms.workload, terms.began, dependencies.random)

    def _new_chain(
        self,
        route: Route[Model],
        scope: Scope,
        budgets: Mapping[str, BudgetSettings],
        waived: frozenset[str],
    ) -> ChainCall[Model, AttemptResult]:
        dependencies = self._dependencies
        if any(limit.metric == "tpm" for model in route.candidates for limit in model.limits):
            self._terms.input_tokens = estimate_input_tokens(self._request)
        attempter = ModelAttempter(
            dependencies,
            route,
            self._request,
            scope,
            self._terms,
            budgets=budgets,
            waived=waived,
            emit=self._emit,
            on_estimate=self._note,
            publish=self._publish,
            on_attempt=self._caller.on_attempt,
            sent=len(self._attempts),
        )
        self._chain = ChainCall(
            route,
            scope,
            attempter,
            self._terms,
            limiter=self._snapshot.states.limiter,
            clock=dependencies.clock,
            random=dependencies.random,
            emit=self._emit,
        )
        return self._chain

    def _emit(self, event: Event) -> None:
        self._publish(event)
        self._note(event)

    def _note(self, event: Event) -> None:
        # A probe serves every call that waits for its model, and may outlive this one.
        if self._ended or event.scope.purpose == "probe":
            return
        if type(event) is Attempt:
            self._attempts.append(event)
        if self._caller.on_event:
            self._caller.on_event(event)
        if type(event) is Attempt and event.code == REPETITION:
            about: dict[str, Any] = {"model": event.model, "message": event.message, "tool": ""}
            self._emit(LoopDetected(time=event.time, scope=event.scope, kind="stopped", **about))

    def _route_when_spent(
        self,
        error: BudgetExceededError,
        budgets: Mapping[str, BudgetSettings],
        waived: frozenset[str],
        scope: Scope,
        refused: Route[Model],
        in_use: set[str],
    ) -> Route[Model]:
        """Log the refusal, and raise it unless the budget names a chain of other models.

        The models `in_use` led the routes that were refused. They are left out, since to go on
        paying them would lift the cap.
        """
        budget = budgets.get(error.budget)
        if budget is None:
            raise error
        # Another chain's answer is no image or vector, and proves nothing to a probe or a drill.
        may_switch = isinstance(self._request, Request) and scope.traffic in ("live", "sandbox")
        instead = budget.when_spent if may_switch and error.budget not in waived else None
        route = self._snapshot.route(instead) if instead else refused
        others = tuple(model for model in route.candidates if model.name not in in_use)
        if not others or _names(route) == _names(refused):
            instead = None
        self._emit(
            BudgetEvent(
                time=self._dependencies.clock.now(),
                scope=scope,
                kind="switched" if instead else "spent",
                budget=error.budget,
                holder=holder_of(budget, scope) or "",
                message=f"Budget {error.budget} is spent, so {instead} answers instead."
                if instead
                else str(error),
            )
        )
        if instead is None:
            raise error
        return replace(route, candidates=others)

    def _finish(self, route: Route[Model], scope: Scope, kind: str) -> float:
        """Emit the call's closing event, and return its duration."""
        clock, chain, began = self._dependencies.clock, self._chain, self._terms.began
        duration, first = clock.monotonic() - began, route.candidates[0].name
        model = chain.model.name if chain and chain.model else first
        failed = not _NOT_FAILED.issuperset(map(_kind, self._attempts))
        self._emit(
            CallFinished(
                time=clock.now(),
                scope=scope,
                kind=kind,
                model=model,
                duration=duration,
                attempts=len(self._attempts),
                rescued=kind == "ok" and (failed or model != first),
                streamed=self._terms.stream is not None,
                restartable=self._caller.restartable,
                patience=self._terms.longest_wait,
                first_token=chain.first_text - began if chain and chain.first_text else None,
            )
        )
        # The chain refers back to this call, and a cycle would keep the prompt until a collection.
        self._ended, self._chain = True, None
        self._attempts.sort(key=_number)
        return duration

    def _reply(self, result: AttemptResult, scope: Scope, duration: float) -> Reply | MediaReply:
        costs = [attempt.cost for attempt in self._attempts if attempt.cost is not None]
        shared: dict[str, Any] = {
            "model": result.model,
            "usage": result.record.usage if result.record else NOTHING,
            "cost": sum(costs, Decimal(0)) if len(costs) == len(self._attempts) else None,
            "attempts": tuple(self._attempts),
            "request_id": scope.run_id,
            "duration": duration,
        }
        answer = result.answer
        if isinstance(answer, Completion):
            return Reply(
                message=answer.message,
                truncated=answer.truncated,
                dropped=answer.dropped,
                native=answer.native,
                **shared,
            )
        return MediaReply(
            images=answer.images,
            audio=answer.audio,
            text=answer.text,
            vectors=answer.vectors,
            dropped=answer.dropped,
            native=answer.native,
            **shared,
        )


def _names(route: Route[Model]) -> list[str]:
    return [model.name for model in route.candidates]


def _scoped(scope: Scope, route: Route[Model]) -> Scope:
    """`scope` with a request id, the route's chain and the kind of traffic filled in."""
    traffic = scope.traffic
    if traffic in ("live", "sandbox"):
        traffic = "sandbox" if route.candidates[0].client.endpoint.scripted else "live"
    request_id = scope.run_id or new_id()
    return Scope(
        request_id, scope.user, scope.agent, route.chain, scope.key, scope.purpose, traffic
    )


def _same_model_only(route: Route[Model]) -> Route[Model]:
    """Only the first model, at any provider, since other models' vectors are not comparable."""
    first = route.candidates[0].base_id
    return replace(route, candidates=tuple(m for m in route.candidates if m.base_id == first))
