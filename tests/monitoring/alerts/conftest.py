import time

import pytest
import time_machine

from atlas_core.monitoring.alerts.destinations import Destination
from atlas_core.monitoring.alerts.notifier import AlertNotifier
from atlas_core.monitoring.alerts.report import load_report


class Watch:
    """Servers that evaluate the rules and deliver to a webhook, on a clock that the test moves."""

    def __init__(self, webhook, traveller):
        self.servers, self._webhook, self._traveller = [], webhook, traveller

    def wait(self, seconds, *, every=3):
        for _ in range(0, seconds, every):
            self._traveller.shift(every)
            for server in self.servers:
                server.firing(later=0)
                notifier = AlertNotifier(server.engine.db, time.time)
                notifier.dispatch([Destination("HOOK", self._webhook.address)], "http://127.0.0.1")
                notifier.wait(60)

    @property
    def titles(self):
        return [notice["title"] for notice in self._webhook.notices]

    @property
    def open(self):
        return self.servers[0].alerts.open_incidents()

    @property
    def ended(self):
        return self.servers[0].alerts.history(100)

    def report(self, incident):
        return load_report(self.servers[0].engine.db, incident, time.time())


@pytest.fixture
def watch(webhook):
    with time_machine.travel(time.time()) as traveller:
        yield Watch(webhook, traveller)


@pytest.fixture
def serve(watch, start):
    """Like `start`, for a server that `watch` runs."""

    def serve(settings=None):
        watch.servers.append(start(settings))
        return watch.servers[-1]

    return serve
