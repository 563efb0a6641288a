"""The rules about a model that gives no errors: it is silent, or much slower than usual."""

from collections.abc import Iterator

from atlas_core.monitoring.alerts.context import MEMORY_SECONDS, AlertContext
from atlas_core.monitoring.alerts.grouping import causes_of
from atlas_core.monitoring.slowness import can_be_judged, slow_models
from atlas_core.records.alerts import Alert, Finding
from atlas_core.records.log_filter import LogFilter
from atlas_core.records.log_links import log_query
from atlas_core.resilience.liveness import PROBE_SECONDS, SILENCE_SECONDS
from atlas_core.resilience.state import STALLED


def models_stalled(context: AlertContext) -> Iterator[Finding]:
    """A process found the model stalled, and no other has had an answer from it since."""
    sandbox = {each.identity for each in context.endpoints.values() if each.scripted}
    for key, state in context.breakers.items():
        if state.kind != STALLED or state.opened_at is None or key.identity in sandbox:
            continue
        own = [each for each in context.lately if each.model == key.name]
        answers = (each.last_seen for each in own if each.kind == "ok")
        answered = max([context.probed.get(key.name, 0.0), *answers])
        # Only traffic closes a breaker, so that of a model which nobody calls stays open.
        in_use = own or state.opened_at > context.now - MEMORY_SECONDS
        if in_use and answered < state.opened_at:
            yield Finding(
                rule="model_stalled",
                subject=key.name,
                title=f"{key.name} is stalled",
                detail=f"{state.reason} Calls go to the next model, where their chain has one.",
                chain=_busiest_chain(context, key.name),
                log=log_query(LogFilter(models=(key.name,))),
                began=state.opened_at - SILENCE_SECONDS - PROBE_SECONDS,
                latest=state.opened_at,
                causes=causes_of(models=[key.name]),
            )


def models_slow(context: AlertContext) -> Iterator[Finding]:
    """The model answers, but takes several times as long as in the past week."""
    for model, slowdown in slow_models(context.db, "live", context.now).items():
        yield Finding(
            rule="model_slow",
            subject=model,
            title=f"{model} is much slower than usual",
            detail=slowdown.description,
            chain=_busiest_chain(context, model),
            log=log_query(LogFilter(types=("attempt",), models=(model,))),
            began=slowdown.since,
            latest=max(
                (each.last_seen for each in context.lately if each.model == model),
                default=slowdown.since,
            ),
            causes=causes_of(models=[model]),
        )


def model_answers(context: AlertContext, alert: Alert) -> bool:
    """Whether the model has answered since it was found stalled."""
    return context.answered_since(alert.latest, lambda answer: answer.model == alert.subject)


def model_is_measured(context: AlertContext, alert: Alert) -> bool:
    """Whether it has had enough answers lately to say that it is no longer slow."""
    models = alert.causes.get("model", [alert.subject])
    return all(can_be_judged(context.db, "live", model, context.now) for model in models)


def _busiest_chain(context: AlertContext, model: str) -> str:
    own = (each for each in context.lately if each.model == model and each.chain)
    return max(((each.count, each.chain) for each in own), default=(0, ""))[1]
