"""A server's background monitoring: alerts, scheduled probes and metrics."""

import logging
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.requests import Request
from starlette.responses import Response

from atlas_core.calls.replies import Result
from atlas_core.common.durations import DAY, HOUR
from atlas_core.common.periodic import PeriodicTask
from atlas_core.engine import Engine, operations
from atlas_core.errors import StorageError
from atlas_core.library.portal import Job, Portal
from atlas_core.monitoring.alerts import database
from atlas_core.monitoring.alerts.context import AlertContext
from atlas_core.monitoring.alerts.destinations import (
    NOT_UNDERSTOOD,
    Destination,
    from_variables,
    load_destinations,
)
from atlas_core.monitoring.alerts.evaluator import Evaluator
from atlas_core.monitoring.alerts.notices import dashboard_address
from atlas_core.monitoring.alerts.notifier import AlertNotifier
from atlas_core.monitoring.alerts.rules import RULES
from atlas_core.monitoring.metrics import Metrics
from atlas_core.monitoring.probes import idle_backups
from atlas_core.services.providers import endpoints_of
from atlas_core.store.alerts import Alerts
from atlas_core.store.leases import Lease

logger = logging.getLogger("atlas")

_ROUND_SECONDS = 1.0
# With a round to notice it, another server takes over within five seconds of a kill.
_LEASE_SECONDS = 4.0
_TREND_SECONDS = 3.0
# Under heavy traffic, the rules that read rows rest this many times as long as they took.
_TREND_REST = 10
_LONGEST_REST = 60.0
_CLOSING_SECONDS = 3.0


class Monitor:
    """Evaluates alerts and sends probes, on the one server that holds the database's lease."""

    def __init__(self, engine: Engine, portal: Portal, metrics_folder: str | None = None) -> None:
        self._engine = engine
        self._portal = portal
        self._lease = Lease(engine.db, "monitor", seconds=_LEASE_SECONDS)
        self._leads = False
        #: When the database last answered, another server held the lease.
        self._follows = False
        self._database_alert = database.DatabaseAlert(engine.db, engine.clock.now)
        self._urgent = Evaluator(engine.db, (rule for rule in RULES.values() if rule.urgent))
        self._trends = Evaluator(engine.db, (rule for rule in RULES.values() if not rule.urgent))
        self._notifier = AlertNotifier(engine.db, engine.clock.now)
        #: As last read, for the notice that the database is down.
        self._stored_destinations: list[Destination] = []
        with suppress(StorageError):
            self._stored_destinations = load_destinations(engine.db, (), {})
        self._probes: dict[str, Job[Result]] = {}
        self._checked: set[str] = set()
        self._trends_due = self._pruning_due = 0.0
        self._metrics = Metrics(
            lambda: engine.settings, self._alert_context, engine.log, metrics_folder
        )
        self._unsubscribe = engine.events.subscribe(self._metrics)
        slow_jobs = [self._check_addresses, self._count, self._probe, self._prune]
        # Separate threads, so that no slow query delays the alert for an outage.
        self._threads = (
            PeriodicTask("alerts", [self._lead, self._deliver], _ROUND_SECONDS),
            PeriodicTask("trends", slow_jobs, _ROUND_SECONDS),
            # Alone, because the log's backlog matters most while the database holds up the others.
            PeriodicTask("metrics", [self._metrics.measure_log], _ROUND_SECONDS),
        )

    def metrics(self, _request: Request) -> Response:
        """The endpoint of /metrics. It checks no key itself, and Starlette runs it in a thread."""
        return Response(self._metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    def close(self) -> None:
        for thread in self._threads:
            thread.stop()
        for probe in self._probes.values():
            probe.stop()
        self._database_alert.stop()
        self._notifier.wait(_CLOSING_SECONDS)
        self._unsubscribe()
        if self._leads:
            with suppress(StorageError):
                self._lease.release()

    def _alert_context(self) -> AlertContext:
        engine = self._engine
        endpoints = endpoints_of(engine)
        return AlertContext(engine.db, engine.settings, endpoints, engine.clock.now())

    def _lead(self) -> None:
        try:
            self._leads = self._lease.acquire(self._engine.clock.now())
        except StorageError as error:
            self._leads = False
            settings = self._engine.settings.alerts
            if database.RULE not in settings.off:
                found = from_variables(settings.notify_env, os.environ) + self._stored_destinations
                address = dashboard_address(settings)
                self._database_alert.failed(error, found, address, follower=self._follows)
            raise
        self._follows = not self._leads
        self._database_alert.succeeded()
        if self._leads:
            self._urgent.evaluate(self._alert_context(), self._engine.secrets())

    def _deliver(self) -> None:
        settings = self._engine.settings.alerts
        found = load_destinations(self._engine.db, settings.notify_env, os.environ)
        self._stored_destinations = [each for each in found if each.added]
        self._notifier.dispatch(found, dashboard_address(settings))

    def _check_addresses(self) -> None:
        """Warn of invalid alert addresses. This also loads Apprise before the first notice."""
        given = from_variables(self._engine.settings.alerts.notify_env, os.environ)
        for each in given + self._stored_destinations:
            if each.name not in self._checked and each.service is None:
                logger.warning("No alert can go to %s. %s", each.name, NOT_UNDERSTOOD)
            self._checked.add(each.name)

    def _count(self) -> None:
        began = time.monotonic()
        if self._leads and began >= self._trends_due:
            self._trends.evaluate(self._alert_context(), self._engine.secrets())
            rest = min(_TREND_REST * (time.monotonic() - began), _LONGEST_REST)
            self._trends_due = began + max(_TREND_SECONDS, rest)

    def _probe(self) -> None:
        if not self._leads:
            return
        engine = self._engine
        if ended := [model for model, probe in self._probes.items() if probe.outcome.done()]:
            # Only the log says that a backup is no longer idle, and each probe is paid for.
            if not engine.log.flush():
                return
            for model in ended:
                del self._probes[model]
        for model in idle_backups(engine.db, engine.settings, engine.clock.now()):
            if model not in self._probes:
                probe = operations.probe(engine, model, author=None)
                self._probes[model] = self._portal.submit(probe)

    def _prune(self) -> None:
        engine, now = self._engine, self._engine.clock.now()
        if self._leads and now >= self._pruning_due:
            self._pruning_due = now + HOUR
            Alerts(engine.db).prune(before=now - engine.settings.retention.aggregate_days * DAY)


@asynccontextmanager
async def monitoring(
    engine: Engine, portal: Portal, metrics_folder: str | None
) -> AsyncIterator[Monitor]:
    """Runs a `Monitor` for the length of the block."""
    monitor = Monitor(engine, portal, metrics_folder)
    try:
        yield monitor
    finally:
        await engine.db.run(monitor.close)
