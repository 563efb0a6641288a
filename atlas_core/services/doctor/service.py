"""Plans the doctor's checks, and runs them."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import cast

from atlas_core.access import Role
from atlas_core.calls.replies import MediaReply, Reply
from atlas_core.common.model_name import ModelName
from atlas_core.common.redaction import redact
from atlas_core.engine import Engine
from atlas_core.engine.call import Caller
from atlas_core.engine.model import Model
from atlas_core.engine.operations import call_alone
from atlas_core.errors import AtlasError, ProviderError, UnsupportedFeatureError
from atlas_core.events import Attempt, Event, Scope, new_id
from atlas_core.messages import EmbeddingRequest, Request
from atlas_core.providers.listing import ModelInfo
from atlas_core.services.base import EngineService, requires
from atlas_core.services.doctor import advice
from atlas_core.services.doctor.checks import (
    EMBEDDING_CHECKS,
    TEXT_CHECKS,
    Check,
    WeakAnswerError,
    checks_of,
)
from atlas_core.services.doctor.report import CheckResult, ModelPlan, ModelReport, Outcome, Plan

#: Leaves a reasoning model room to think a little.
_OUTPUT_TOKENS = 1024
_HOSTED_SECONDS = 60.0
#: A local server may have to load the model first, and may write a few tokens a second.
_LOCAL_SECONDS = 300.0
_LONGEST_DETAIL = 300


class DoctorService(EngineService):
    """For admins. Its requests are logged and charged, and move no breaker."""

    @requires(Role.ADMIN)
    def plan(self, targets: Sequence[str] = ()) -> Plan:
        """What `run` would send, and the most that it could cost. It sends nothing.

        Args:
            targets: Chains, pools, providers and "provider/model"s. With none, every real model
                that the settings name.

        Raises:
            AtlasError: A target is none of those.
        """
        names = [name for target in targets for name in self._models_of(target)]
        if not targets:
            settings = self._engine.settings
            real = (name for name in settings.providers if not settings.is_scripted(name))
            names = [name for provider in real for name in self._models_at(provider)]
        return Plan(tuple(_plan(self._engine.snapshot.model(n)) for n in dict.fromkeys(names)))

    @requires(Role.ADMIN)
    async def run(
        self, plan: Plan, on_report: Callable[[ModelReport], object] = lambda report: None
    ) -> list[ModelReport]:
        """A report for each model, in the plan's order. `on_report` gets each as it is ready."""
        # Providers are tried side by side, and each gets one request at a time.
        turns = {ModelName.parse(each.model).provider: asyncio.Lock() for each in plan.models}

        async def examine(name: str) -> ModelReport:
            async with turns[ModelName.parse(name).provider]:
                report = await _Examination(self._engine, name, self._author).report()
            on_report(report)
            return report

        return await asyncio.gather(*(examine(each.model) for each in plan.models))

    def _models_of(self, target: str) -> Iterable[str]:
        settings = self._engine.settings
        if target in settings.all_providers and target not in (*settings.chains, *settings.pools):
            return self._models_at(target)
        return self._engine.models_of(target)

    def _models_at(self, provider: str) -> list[str]:
        """Those that the settings name, or else the preset's usual one."""
        settings = self._engine.settings
        targets = [*settings.chains, *settings.pools, *(a.chain for a in settings.agents.values())]
        targets += [agent.judge.chain for agent in settings.agents.values() if agent.judge]
        targets += [each.when_spent for each in settings.budgets.values() if each.when_spent]
        used = (ModelName.parse(m) for target in targets for m in self._engine.models_of(target))
        ids = [model for owner, model in used if owner == provider]
        ids += settings.all_providers[provider].models
        usual = self._engine.client(provider).endpoint.preset.default_model
        return [f"{provider}/{model}" for model in ids or filter(None, [usual])]


def _plan(model: Model) -> ModelPlan:
    checks = checks_of(model.base_id)
    facts, output = model.facts, _OUTPUT_TOKENS
    if checks is EMBEDDING_CHECKS:
        facts, output = model.facts_for(EmbeddingRequest(())), 0
    costs = [c.requests * (facts.worst_cost(c.input_tokens, output) or Decimal(0)) for c in checks]
    return ModelPlan(
        model.name,
        tuple(check.name for check in checks),
        sum(check.requests for check in checks),
        sum(costs, Decimal(0)) if facts.priced or not checks else None,
    )


class _Examination:
    """The checks of one model, and their `Asker`."""

    def __init__(self, engine: Engine, model: str, author: str) -> None:
        self._engine = engine
        self._model = engine.snapshot.model(model)
        self._author = author
        self._attempts: list[Attempt] = []
        self._dropped: set[str] = set()
        self._listed: list[ModelInfo] = []

    async def report(self) -> ModelReport:
        name, checks = self._model.name, checks_of(self._model.base_id)
        if not checks:
            why = "Images and speech are too costly to try unasked. Use Try it on Providers."
            return ModelReport(name, (CheckResult("media", "skipped", why),), (), Decimal(0))
        findings = [await self._find(checks[0])]
        notes: tuple[str, ...] = ()
        if findings[0].outcome == "failed":
            findings += [CheckResult(check.name, "skipped") for check in checks[1:]]
        else:
            findings += [await self._find(check) for check in checks[1:]]
            await self._list_models()
            is_text = checks is TEXT_CHECKS
            notes = tuple(
                advice.for_settings(self._model, self._dropped, self._listed, writes_text=is_text)
            )
        costs = [attempt.cost for attempt in self._attempts]
        cost = None if None in costs else sum(filter(None, costs), Decimal(0))
        return ModelReport(name, tuple(findings), notes, cost)

    async def text(self, request: Request, on_text: Callable[[str], object] | None = None) -> Reply:
        profile, limit = self._model.profile, self._model.facts.max_output_tokens
        can_be_brief = "low" in (profile.efforts or ()) and profile.thinking == "effort"
        request = replace(
            request,
            max_output_tokens=min(_OUTPUT_TOKENS, limit or _OUTPUT_TOKENS),
            reasoning_effort="low" if can_be_brief else None,
        )
        reply = cast(Reply, await self._call(request, on_text))
        self._dropped.update(reply.dropped)
        return reply

    async def embed(self, request: EmbeddingRequest) -> MediaReply:
        return cast(MediaReply, await self._call(request))

    async def _call(
        self, request: Request | EmbeddingRequest, on_text: Callable[[str], object] | None = None
    ) -> object:
        scope = Scope(new_id(), self._author, traffic="probe")
        seconds = _LOCAL_SECONDS if self._model.client.endpoint.preset.free else _HOSTED_SECONDS
        caller = Caller(on_text, on_event=self._keep, timeout=seconds)
        return await call_alone(self._engine, self._model.name, request, scope, caller)

    def _keep(self, event: Event) -> None:
        if isinstance(event, Attempt):
            self._attempts.append(event)

    async def _find(self, check: Check) -> CheckResult:
        try:
            return CheckResult(check.name, "ok", await check.run(self))
        except WeakAnswerError as weak:
            return CheckResult(check.name, "warning", self._safe(str(weak)), weak.advice)
        except UnsupportedFeatureError as error:
            if check.name == "image":
                return CheckResult(check.name, "skipped", "Its profile says that it takes none.")
            return CheckResult(check.name, "failed", error.user_message)
        except AtlasError as error:
            return await self._failure(check, error)

    async def _failure(self, check: Check, error: AtlasError) -> CheckResult:
        if error.kind == "model_not_found":
            await self._list_models()
        detail = error.user_message
        if isinstance(error, ProviderError):
            status = f" {error.status_code}" if error.status_code else ""
            detail = f"{error.kind}{status}: {error.provider_message}"
        # Many good models take no images, and llama.cpp says so with a 500.
        refused = check.name == "image" and error.kind in ("invalid_request", "server")
        is_optional = refused and not self._model.profile.images
        next_step = advice.for_error(self._model, check.name, error, self._listed)
        outcome: Outcome = "warning" if is_optional else "failed"
        return CheckResult(check.name, outcome, self._safe(detail), next_step)

    async def _list_models(self) -> None:
        try:
            self._listed = await self._model.client.models()
        except ProviderError:
            self._listed = []  # Many servers have no list, and the checks need none.

    def _safe(self, text: str) -> str:
        return " ".join(redact(text, self._engine.secrets()).split())[:_LONGEST_DETAIL]
