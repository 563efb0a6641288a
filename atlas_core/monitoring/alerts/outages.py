"""The urgent rules: a chain with no working model, a rejected key, a spent quota."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from atlas_core.common.model_name import ModelName
from atlas_core.errors import ATTEMPT_ERRORS
from atlas_core.monitoring.alerts.context import MEMORY_SECONDS, AlertContext
from atlas_core.monitoring.alerts.grouping import causes_of
from atlas_core.monitoring.alerts.latency import models_stalled
from atlas_core.monitoring.outcomes import side_of
from atlas_core.records.alerts import Alert, Finding
from atlas_core.records.log import LogRow, Total
from atlas_core.records.log_filter import LogFilter
from atlas_core.records.log_links import log_query
from atlas_core.store.log.rows import newest, request_rows
from atlas_core.store.log.totals import totals

#: How calls end when no model could answer them, whatever they asked.
OUTAGE_KINDS = (
    "all_models_failed",
    "circuit_open",
    *(kind for kind in ATTEMPT_ERRORS if side_of(kind) != "request"),
)
# An answer within this time of a failed call shows that the failure was an isolated one.
_SETTLE_SECONDS = 2.0
# Calls that have waited this long for any model mean an outage, well before their retries end.
_WAITING_SECONDS = 3.0
# Nobody sees a process change its own settings. After this long, other models' answers suggest it.
_CHANGED_SECONDS = 300.0
# Callers may name any model, and each target that fails costs a few queries.
_MOST_EXAMINED = 40
_MOST_DESCRIBED = 3


def chains_down(context: AlertContext) -> Iterator[Finding]:
    """Calls find no model, wait for one or find all stalled, and none has answered since."""
    suspects = [each for each in context.lately if _is_suspect(context, each)]
    suspects.sort(key=lambda each: (not each.chain, each.type, -each.last_seen))
    down: set[str] = set()
    for suspect in suspects[:_MOST_EXAMINED]:
        target = suspect.chain or suspect.model
        if target not in down and (finding := _examine(context, suspect)):
            down.add(target)
            yield finding
    yield from (finding for finding in _chains_stalled(context) if finding.subject not in down)


def keys_rejected(context: AlertContext) -> Iterator[Finding]:
    """A provider refuses a key, and has not answered since."""
    for provider in _refusing(context, "auth"):
        title = f"The key of {provider} is rejected"
        yield _refusal(context, "key_rejected", "auth", provider, title)


def quotas_spent(context: AlertContext) -> Iterator[Finding]:
    """A provider says that a quota is spent, and that model has not answered since."""
    for provider in dict.fromkeys(
        ModelName.parse(model).provider for model in _refusing(context, "quota")
    ):
        title = f"The quota at {provider} is spent"
        yield _refusal(context, "quota_spent", "quota", provider, title)


def chain_answers(context: AlertContext, alert: Alert) -> bool:
    """Whether the chain, or one of the models that failed it, has answered since."""
    models = alert.causes.get("model", [alert.subject])
    return context.answered_since(
        alert.latest, lambda answer: answer.model in models or answer.chain == alert.subject
    )


def provider_answers(context: AlertContext, alert: Alert) -> bool:
    """Whether the provider has answered since it last refused."""
    prefix = f"{alert.subject}/"
    return context.answered_since(alert.latest, lambda answer: answer.model.startswith(prefix))


def _chains_stalled(context: AlertContext) -> Iterator[Finding]:
    """The chains in use whose every model is stalled. Their calls may hang for minutes yet."""
    stalled = {finding.subject: finding for finding in models_stalled(context)}
    for chain in sorted({each.chain for each in context.lately} & context.settings.chains.keys()):
        models = context.settings.models_of(chain)
        if models and all(model in stalled for model in models):
            yield Finding(
                rule="chain_down",
                subject=chain,
                title=_chain_title(chain),
                detail=" ".join(f"{stalled[model].title}." for model in models),
                chain=chain,
                log=log_query(LogFilter(chains=(chain,), failed=True)),
                began=min(stalled[model].began for model in models),
                latest=max(stalled[model].latest for model in models),
                causes=causes_of(models=models, chain=chain),
            )


def _chain_title(chain: str) -> str:
    return f"All models of chain {chain} are failing"


def _is_suspect(context: AlertContext, total: Total) -> bool:
    if total.type != "wait" and (total.type != "call" or total.kind not in OUTAGE_KINDS):
        return False
    answered = _answered(context, total.chain, [total.model])
    if not total.chain and not answered:
        attempts = (each for each in context.lately if each.model == total.model)
        if any(each.kind in ("model_not_found", "permission") for each in attempts):
            return False  # A caller asked for a model that never worked here.
    return answered < total.last_seen


def _examine(context: AlertContext, suspect: Total) -> Finding | None:
    db, chain = context.db, suspect.chain
    target = LogFilter(chains=(chain,), models=() if chain else (suspect.model,))
    alike = target.replace(types=(suspect.type,), kinds=(suspect.kind,), models=(suspect.model,))
    if suspect.type == "call":
        alike = alike.replace(until=context.now - _SETTLE_SECONDS)
    for row in newest(db, alike.replace(since=suspect.first_seen), limit=1):
        steps = _steps_before(row, request_rows(db, row.run_id))
        if not steps or steps[-1].first_token is not None:
            return None  # It failed in mid-answer, so the other models never had their turn.
        models = {step.model: step for step in sorted(steps, key=lambda s: s.type == "attempt")}
        answered = _last_answer(context, row, models)
        if row.type == "wait":
            until = row.time - _WAITING_SECONDS
            earlier = target.replace(types=("wait",), failed=True, since=answered, until=until)
            if not newest(db, earlier.replace(since=max(answered, suspect.first_seen)), limit=1):
                return None
        if answered > row.time:
            return None
        return Finding(
            rule="chain_down",
            subject=chain or suspect.model,
            title=_chain_title(chain) if chain else f"{row.model} is failing",
            detail=_describe_all(models.values()),
            chain=chain,
            log=log_query(target.replace(failed=True)),
            began=_first_failure(context, target, steps[0], answered),
            latest=row.time,
            causes=causes_of(models=models, chain=chain),
        )
    return None


def _first_failure(
    context: AlertContext, target: LogFilter, known: LogRow, answered: float
) -> float:
    """When the failures since the last answer began. `known` is a step of the latest call."""
    began = known.time - (known.duration or 0.0)
    if ("chain_down", known.chain or known.model) in context.firing:
        return began  # An open alert keeps its own.
    since = max(answered, context.now - MEMORY_SECONDS)
    failures = target.replace(types=("attempt", "skip"), failed=True, since=since)
    return min([began, *(each.first_seen for each in totals(context.db, failures))])


def _steps_before(end: LogRow, request: Iterable[LogRow]) -> list[LogRow]:
    """The attempts and skips of the call that `end` belongs to; a run has several calls."""
    steps: list[LogRow] = []
    for row in request:
        if row.id == end.id:
            break
        if row.type == "call":
            steps.clear()
        elif row.type in ("attempt", "skip") and row.purpose != "probe":
            steps.append(row)
    return steps


def _last_answer(context: AlertContext, failure: LogRow, steps: Mapping[str, LogRow]) -> float:
    """Another process's chain of the same name may have other models, and says nothing of these."""
    elsewhere = (_answered_elsewhere(context, step) for step in steps.values())
    theirs = max(_answered(context, failure.chain, steps), *elsewhere)
    if failure.chain and theirs < failure.time:
        others = {each.model for each in context.lately if each.chain == failure.chain}
        anyone = _answered(context, failure.chain, others)
        if anyone > failure.time and _chain_changed(context, failure):
            return anyone
    return theirs


def _answered_elsewhere(context: AlertContext, step: LogRow) -> float:
    """When the step's model last answered other callers whose answers speak for these.

    A chain may fail through its own timeouts, or its process's own key. So another chain counts
    only if the model was drained, or failed that chain at about the same time.
    """
    own = [each for each in context.lately if each.model == step.model and each.type == "attempt"]
    shared = {
        each.chain
        for each in own
        if each.failed
        and (step.type == "skip" or each.kind == step.kind)
        and each.last_seen > step.time - _CHANGED_SECONDS
    }
    anyone = not step.chain or step.kind == "drained"
    answers = (each for each in own if each.kind == "ok" and each.chain != step.chain)
    return max((each.last_seen for each in answers if anyone or each.chain in shared), default=0.0)


def _chain_changed(context: AlertContext, failure: LogRow) -> bool:
    if context.now - failure.time > _CHANGED_SECONDS:
        return True
    # The failed call may have begun under settings that were replaced while it ran.
    since = failure.time - (failure.duration or 0.0) - _SETTLE_SECONDS
    versions = {
        tuple(settings.models_of(failure.chain))
        for settings in context.saved_since(since)
        if failure.chain in settings.chains or failure.chain in settings.pools
    }
    return len(versions) > 1


def _answered(context: AlertContext, chain: str, models: Collection[str]) -> float:
    """When one of `models` last answered this chain, or an operator's probe; 0 if not lately."""
    answers = [
        each.last_seen
        for each in context.lately
        if (each.type, each.kind, each.chain) == ("call", "ok", chain) and each.model in models
    ]
    return max([0.0, *answers, *(context.probed.get(model, 0.0) for model in models)])


def _describe_all(steps: Iterable[LogRow]) -> str:
    """A sentence for each model. Of many that failed alike, one stands for all."""
    alike = defaultdict(list)
    for step in steps:
        alike[step.type, step.kind, step.detail.get("status_code")].append(step)
    return " ".join(
        f"{_describe(group[0])} The same goes for {len(group) - 1:,} more models."
        if len(group) > _MOST_DESCRIBED
        else " ".join(map(_describe, group))
        for group in alike.values()
    )


def _describe(step: LogRow) -> str:
    if step.type == "skip":
        return f"{step.model} was skipped: {step.message}"
    error = ATTEMPT_ERRORS.get(step.kind)
    status = f" (HTTP {code})" if (code := step.detail.get("status_code")) else ""
    return f"{step.model} {error.summary if error else 'failed'}{status}."


def _refusing(context: AlertContext, kind: str) -> list[str]:
    """The providers whose key, or the models whose quota, still gets refused."""

    def name_of(model: str) -> str:
        return ModelName.parse(model).provider if kind == "auth" else model

    refused: dict[str, float] = {}
    answered: dict[str, float] = {}
    events = [(e.kind, e.model, e.last_seen) for e in context.lately if e.type == "attempt"]
    for outcome, model, time in events + [("ok", *probe) for probe in context.probed.items()]:
        if outcome in (kind, "ok"):
            latest = answered if outcome == "ok" else refused
            latest[name_of(model)] = max(time, latest.get(name_of(model), 0.0))
    names = [name for name, time in refused.items() if time > answered.get(name, 0.0)]

    for key, state in context.breakers.items():
        provider = ModelName.parse(key.name).provider
        if state.opened_at is None or state.kind != kind:
            continue
        if endpoint := context.endpoints.get(provider):
            if endpoint.scripted:
                continue
            # A backup may go unasked for days, and its key stays wrong meanwhile.
            if endpoint.identity == key.identity and state.opened_at > answered.get(key.name, 0.0):
                names.append(key.name)
        # One process's key may be refused while another's works. In use, it is probed again.
        recently = 2 * context.settings.breaker_for(provider).reset_timeout
        if key.name in refused and state.opened_at > context.now - recently:
            names.append(key.name)
    return list(dict.fromkeys(names))


def _refusal(context: AlertContext, rule: str, kind: str, provider: str, title: str) -> Finding:
    refusals = LogFilter(types=("attempt",), kinds=(kind,), providers=(provider,))
    rows = newest(context.db, refusals, limit=1)
    return Finding(
        rule=rule,
        subject=provider,
        title=title,
        detail="".join(f"{_describe(row)} It said: {row.message}" for row in rows),
        chain="".join(row.chain for row in rows),
        log=log_query(refusals),
        began=min((row.time for row in rows), default=context.now),
        latest=max((row.time for row in rows), default=0.0),
        causes=causes_of(provider=provider, **{kind: provider}),
    )
