"""The settings and keys that an engine runs on, kept up to date from the database."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from sqlalchemy import make_url

from atlas_core.engine.snapshot import Snapshot
from atlas_core.engine.starter import starter_settings
from atlas_core.errors import SettingsConflictError
from atlas_core.providers.base_models import with_base_models
from atlas_core.providers.client import ProviderClient
from atlas_core.providers.endpoint import Endpoint, resolve
from atlas_core.providers.http import Transport
from atlas_core.resilience.models import ModelStates
from atlas_core.settings import Settings
from atlas_core.store.cipher import known_secret_key
from atlas_core.store.database import Database
from atlas_core.store.keys import ProviderKeys
from atlas_core.store.settings import SettingsHistory

_SECRET_NAMES = ("_API_KEY", "_CLIENT_SECRET")


class Configuration:
    """Follows the saved settings unless it is `given` some, and the stored keys in any case."""

    snapshot: Snapshot

    def __init__(
        self,
        db: Database,
        given: Settings | None,
        environ: Mapping[str, str],
        transport_for: Callable[[Endpoint], Transport],
    ) -> None:
        self.given = given
        self._db = db
        self._history = SettingsHistory(db)
        self._keys = ProviderKeys(db)
        self._environ = environ
        self._transport_for = transport_for
        self._keys_version: object = None
        self._stored_keys: dict[tuple[str, str], str] = {}

    def save_starter_settings(self) -> None:
        """Give a new database its first revision."""
        if self.given is None and not self._history.latest_number():
            with suppress(SettingsConflictError):  # Another process was first.
                starter = starter_settings(self._environ)
                self._history.save(starter, author="atlas", base=0, note="First start")

    def start(self, settings: Settings, revision: int, states: ModelStates) -> None:
        """Make the first snapshot of a process, with clients of its own."""
        self.snapshot = Snapshot(settings, revision, {}, states)
        self.use(settings, revision)

    def refresh(self) -> None:
        """Take up the newest revision and keys."""
        settings, revision = self.snapshot.settings, self.snapshot.revision
        if self.given is None and (latest := self._history.latest_number()) != revision:
            settings, revision = self._history.get(latest).settings, latest
        if (version := self._keys.version()) != self._keys_version:
            self._stored_keys, self._keys_version = self._keys.load(), version
        self.use(settings, revision)

    def use(self, settings: Settings, revision: int) -> None:
        """Replace the snapshot, if the revision or any provider's address or key has changed."""
        current = self.snapshot
        endpoints = {
            name: resolve(name, provider, self._environ, self._stored_keys)
            for name, provider in with_base_models(settings).items()
        }
        in_use = {name: client.endpoint for name, client in current.clients.items()}
        if revision != current.revision or endpoints != in_use:
            # A client that stays keeps its fetched credentials, and what it has learned.
            clients = {
                name: current.clients[name]
                if endpoint == in_use.get(name)
                else ProviderClient(endpoint, self._transport_for(endpoint))
                for name, endpoint in endpoints.items()
            }
            self.snapshot = Snapshot(settings, revision, clients, current.states)

    def secrets(self) -> frozenset[str]:
        """Every secret that this process knows."""
        servers = self.snapshot.settings.mcp.values()
        known = [self._environ.get(server.api_key_env or "") for server in servers]
        known += [value for name, value in self._environ.items() if name.endswith(_SECRET_NAMES)]
        return self.own_secrets() | {secret.strip() for secret in known if secret}

    def own_secrets(self) -> frozenset[str]:
        """Those that Atlas itself works with, which no MCP server is given."""
        clients, location = self.snapshot.clients.values(), self._db.location
        known: list[str | None] = [key for client in clients for key in client.endpoint.secrets]
        known += [*self._stored_keys.values(), known_secret_key(location)]
        known.append(self._environ.get("ATLAS_OIDC_CLIENT_SECRET"))
        known.append(make_url(location.url).password if location.url else None)
        for variable in self.snapshot.settings.alerts.notify_env:
            known += self._environ.get(variable, "").replace(",", " ").split()
        return frozenset(secret.strip() for secret in known if secret)
