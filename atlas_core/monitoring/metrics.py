"""Prometheus metrics: this server's own traffic, and the state that all processes share.

A label holds a name from the settings or a word of Atlas's own, so a caller can add no series.
"""

from collections import Counter as Tally
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from atlas_core.common.model_name import ModelName
from atlas_core.errors import StorageError
from atlas_core.events import Attempt, CallFinished, Event
from atlas_core.monitoring.alerts.context import AlertContext
from atlas_core.monitoring.alerts.rules import RULES
from atlas_core.monitoring.tiles import models_in_use
from atlas_core.resilience.models import InFlight
from atlas_core.resilience.state import STALLED, BreakerKey, BreakerState
from atlas_core.settings import Settings
from atlas_core.store.alerts import Alerts
from atlas_core.store.drains import Drains
from atlas_core.store.in_flight import read_in_flight
from atlas_core.store.log.writer import LogWriter

_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320)
_OTHER = "other"
_EXTRA_PURPOSES = ("hedge", "probe", "resume")


class Metrics:
    """A listener that counts events, and renders them with the shared state."""

    def __init__(
        self,
        settings: Callable[[], Settings],
        context: Callable[[], AlertContext],
        log: LogWriter,
        workers_folder: str | None = None,
    ) -> None:
        """In a worker, prometheus_client counts in the files of `workers_folder`.

        What is rendered is then the sum over all workers, with those that have ended.
        """
        self._log = log
        self._settings = settings
        self._known: tuple[Settings | None, Mapping[str, tuple[str, str]]] = (None, {})
        self._registry = CollectorRegistry()
        self._registry.register(_SharedState(context))
        registry = None if workers_folder else self._registry
        if workers_folder:
            MultiProcessCollector(self._registry, workers_folder)  # type: ignore[no-untyped-call]
        model, chain = ("traffic", "provider", "model"), ("traffic", "chain")

        def counter(name: str, meaning: str, *labels: str) -> Callable[..., Counter]:
            return cache(Counter(f"atlas_{name}", meaning, labels, registry=registry).labels)

        def histogram(name: str, meaning: str, *labels: str) -> Callable[..., Histogram]:
            name = f"atlas_{name}_seconds"
            made = Histogram(name, meaning, labels, buckets=_SECONDS, registry=registry)
            return cache(made.labels)

        self._calls = counter("calls", "Calls, by what their caller saw.", *chain, "kind")
        self._rescued = counter("calls_rescued", "Calls saved by a retry or a fallback.", *chain)
        self._attempts = counter("attempts", "Requests to providers.", *model, "kind")
        self._extra = counter("extra_attempts", "Hedges, probes and resumes.", *model, "purpose")
        self._tokens = counter("tokens", "Tokens used.", *model, "direction")
        self._cost = counter("cost_usd", "Spend on models with a known price.", *model)
        self._unpriced = counter("attempts_unpriced", "Attempts at an unknown price.", *model)
        self._events = counter("events", "The log's other events.", "traffic", "type", "kind")
        self._call_time = histogram("call_duration", "Answered calls, with retries.", *chain)
        self._attempt_time = histogram("attempt_duration", "Answered attempts.", *model)
        self._first_token = histogram("first_token", "From an attempt to its first text.", *model)
        self._rows_waiting = Gauge(
            "atlas_log_rows_waiting",
            "Not yet written.",
            registry=registry,
            multiprocess_mode="livesum",
        )
        self._rows_dropped = Gauge(
            "atlas_log_rows_dropped",
            "Lost since the start.",
            registry=registry,
            multiprocess_mode="sum",
        )

    def __call__(self, event: Event) -> None:
        traffic = event.scope.traffic
        if isinstance(event, Attempt):
            self._count_attempt(event, (traffic, *self._labels_of(event.model)))
        elif isinstance(event, CallFinished):
            chain = event.scope.chain or ""
            self._calls(traffic, chain, event.kind).inc()
            if event.kind == "ok":
                self._call_time(traffic, chain).observe(event.duration)
            if event.rescued:
                self._rescued(traffic, chain).inc()
        elif event.type:
            self._events(traffic, event.type, event.kind).inc()

    def render(self) -> bytes:
        """The text that Prometheus reads. It blocks on the database."""
        self.measure_log()
        return generate_latest(self._registry)

    def measure_log(self) -> None:
        """Update the log's gauges. Call it regularly, since another worker may render them."""
        self._rows_waiting.set(self._log.waiting)
        self._rows_dropped.set(self._log.dropped)

    def _count_attempt(self, attempt: Attempt, labels: tuple[str, ...]) -> None:
        self._attempts(*labels, attempt.kind).inc()
        if attempt.scope.purpose != "probe":
            if attempt.kind == "ok":
                self._attempt_time(*labels).observe(attempt.duration)
            if attempt.first_token is not None:
                self._first_token(*labels).observe(attempt.first_token)
        if attempt.scope.purpose in _EXTRA_PURPOSES:
            self._extra(*labels, attempt.scope.purpose).inc()
        usage = attempt.usage
        for direction, tokens in (("input", usage.input_tokens), ("output", usage.output_tokens)):
            if tokens > 0:
                self._tokens(*labels, direction).inc(tokens)
        if attempt.cost is None:
            self._unpriced(*labels).inc()
        elif attempt.cost > 0:
            self._cost(*labels).inc(float(attempt.cost))

    def _labels_of(self, name: str) -> tuple[str, str]:
        settings = self._settings()
        if self._known[0] is not settings:
            self._known = settings, _listed(settings)
        # An attempt's provider is always one of the settings.
        return self._known[1].get(name) or (ModelName.parse(name).provider, _OTHER)


class _SharedState(Collector):
    def __init__(self, context: Callable[[], AlertContext]) -> None:
        self._context = context

    def collect(self) -> Iterator[GaugeMetricFamily]:
        shared = []
        with suppress(StorageError):
            shared = list(self._from_database(self._context()))
        yield from shared
        yield GaugeMetricFamily("atlas_database_up", "It can be read.", float(bool(shared)))

    def _from_database(self, context: AlertContext) -> Iterator[GaugeMetricFamily]:
        labels = ("provider", "model")
        opened = GaugeMetricFamily(
            "atlas_breaker_open", "The model's breaker, or its provider's, is open.", labels=labels
        )
        drained = GaugeMetricFamily("atlas_drained", "The model is drained.", labels=labels)
        stalled = GaugeMetricFamily("atlas_stalled", "The model answers nothing.", labels=labels)
        count = GaugeMetricFamily("atlas_in_flight", "Attempts that have not ended.", labels=labels)
        wait = GaugeMetricFamily(
            "atlas_oldest_wait_seconds", "The longest silence among them.", labels=labels
        )
        queued = GaugeMetricFamily(
            "atlas_queued_calls",
            "Calls that wait for room under the model's limits.",
            labels=labels,
        )
        in_flight = read_in_flight(context.db, "live", context.now)
        drains = Drains(context.db).active(context.now)
        for name, (provider, model) in _listed(context.settings).items():
            if endpoint := context.endpoints.get(provider):
                keys = (BreakerKey(each, endpoint.identity) for each in (name, provider))
                states = [context.breakers.get(key, BreakerState()) for key in keys]
                is_open = any(state.opened_at is not None for state in states)
                opened.add_metric((provider, model), is_open)
                stalled.add_metric((provider, model), states[0].kind == STALLED)
                waiting = in_flight.get(name, InFlight())
                count.add_metric((provider, model), waiting.count)
                wait.add_metric((provider, model), waiting.oldest_wait)
                queued.add_metric((provider, model), waiting.queued)
                drained.add_metric((provider, model), name in drains or provider in drains)
        firing = GaugeMetricFamily("atlas_alerts_firing", "Open alerts.", labels=("rule",))
        alerts = Tally(alert.rule for alert in Alerts(context.db).firing())
        for rule in RULES:
            firing.add_metric((rule,), alerts[rule])
        yield from (opened, stalled, count, wait, queued, drained, firing)


def _listed(settings: Settings) -> dict[str, tuple[str, str]]:
    """The provider and the model of each "provider/model" that the settings name."""
    priced = [f"{name}/{model}" for name, own in settings.providers.items() for model in own.models]
    return {name: ModelName.parse(name) for name in (*models_in_use(settings), *priced)}
