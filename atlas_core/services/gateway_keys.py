"""Making, listing and revoking gateway keys."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from atlas_core.access import Role
from atlas_core.budgets.caps import metered_traffic
from atlas_core.budgets.warnings import key_warnings
from atlas_core.common.durations import DAY
from atlas_core.errors import ChainNotFoundError, SettingsError
from atlas_core.records.keys import GatewayKey
from atlas_core.records.log_filter import LogFilter
from atlas_core.services.base import EngineService, requires
from atlas_core.settings import ModelSettings, Settings
from atlas_core.settings.files import validated
from atlas_core.store.gateway_keys import GatewayKeys, digest_of
from atlas_core.store.log.totals import spend
from atlas_core.store.settings import SettingsHistory

LONGEST_LIFETIME_DAYS = 36_500
SPEND_DAYS = 30


class ListedKey(NamedTuple):
    """A gateway key with its caps and its use."""

    key: GatewayKey
    #: In words, such as "$5 per day"; empty where it has none.
    budgets: str
    #: Why its calls would be refused.
    warnings: list[str]
    #: When one of its calls last reached a model, the sandbox's too.
    last_used: float | None
    #: The real spend under its name in the last `SPEND_DAYS`, and the attempts that it leaves out.
    usd: Decimal
    unpriced: int

    def has_secret(self, secret: str) -> bool:
        """Whether `secret` is this key's."""
        return self.key.digest == digest_of(secret.encode())


class GatewayKeyService(EngineService):
    """For admins."""

    @requires(Role.ADMIN)
    def all(self) -> list[ListedKey]:
        """By name, the revoked keys too."""
        db, now = self._engine.db, self._engine.clock.now()
        # The engine's copy may not have the budget of a key that was made a moment ago.
        settings = self._saved()[1]
        last = {each.key: each.last_seen for each in spend(db, LogFilter(traffic=()), by=("key",))}
        month = LogFilter(
            since=(now // DAY - SPEND_DAYS + 1) * DAY, traffic=metered_traffic("key", False)
        )
        spent = {each.key: (each.cost, each.unpriced) for each in spend(db, month, by=("key",))}
        return [
            ListedKey(
                key,
                _describe_budgets(settings, key.name),
                key_warnings(settings, key) if key.state(now) == "active" else [],
                last[key.name] if last.get(key.name, 0) >= key.created else None,
                *spent.get(key.name, (Decimal(0), 0)),
            )
            for key in GatewayKeys(db).all()
        ]

    @requires(Role.ADMIN)
    def create(
        self,
        name: str,
        *,
        chains: Sequence[str] = (),
        agents: Sequence[str] = (),
        budget: Mapping[str, Any] | None = None,
        rpm: int | None = None,
        tpm: int | None = None,
        lifetime: float | None = None,
        secret: str | None = None,
    ) -> str:
        """Return the new key, which cannot be shown again.

        `budget` holds keys of a budget's table, such as `usd` and `period`. The key expires after
        `lifetime` seconds. `secret` is one that clients have already, in place of a random one.
        Raises SettingsError for a name that is taken, a weak secret, or a wrong budget or limit,
        ChainNotFoundError and AgentNotFoundError.
        """
        keys, history = GatewayKeys(self._engine.db), SettingsHistory(self._engine.db)
        keys.check(name, secret)
        validated(ModelSettings, {"rpm": rpm, "tpm": tpm})
        if lifetime is not None and not 0 < lifetime <= LONGEST_LIFETIME_DAYS * DAY:
            raise SettingsError("A key must expire in the future, and within 100 years.")
        revision, settings = self._saved()
        for chain in chains:
            if chain not in settings.chains:
                raise ChainNotFoundError(chain, list(settings.chains))
        for agent in agents:
            settings.agent(agent)
        if budget:
            # Before the key, which must never exist without it.
            table = {**budget, "per": "key", "only": [name]}
            changed = settings.edited({("budgets", budget_name(name)): table})
            history.save(changed, author=self._author, base=revision, note=f"Budget of key {name}")
        return keys.create(
            name,
            chains=chains,
            agents=agents,
            author=self._author,
            rpm=rpm,
            tpm=tpm,
            lifetime=lifetime,
            secret=secret,
        )

    @requires(Role.ADMIN)
    def revoke(self, name: str, *, digest: str | None = None) -> None:
        """Stop a key from working. Raises NotFoundError unless an active key has this name.

        With the key's `digest`, it can be repeated, and never hits a newer key of that name.
        """
        GatewayKeys(self._engine.db).revoke(name, author=self._author, digest=digest)

    def _saved(self) -> tuple[int, Settings]:
        history = SettingsHistory(self._engine.db)
        revision = history.latest_number()
        return revision, history.get(revision).settings if revision else Settings()


def budget_name(key: str) -> str:
    """The name of the budget that is made together with a key."""
    return f"key {key}"


def _describe_budgets(settings: Settings, name: str) -> str:
    described = []
    for budget in settings.budgets.values():
        if budget.per == "key" and (name in budget.only or not budget.only):
            caps = [] if budget.usd is None else [f"${budget.usd:,.10g}"]
            caps += [] if budget.tokens is None else [f"{budget.tokens:,} tokens"]
            described.append(f"{' and '.join(caps)} per {budget.period}")
    return "; ".join(described)
