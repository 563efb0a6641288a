"""Gateway keys. Only a key's digest is stored, so it can be shown just once."""

import hashlib
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import pairwise

from sqlalchemy import ColumnElement, Connection, select, true, update

from atlas_core.errors import NotFoundError, SettingsError
from atlas_core.records.keys import GatewayKey
from atlas_core.store import audit
from atlas_core.store.database import Database
from atlas_core.store.statements import upsert
from atlas_core.store.tables.gateway import GATEWAY_KEYS

PREFIX = "atk_"
#: The length of a secret that Atlas did not make.
SHORTEST_SECRET, LONGEST_SECRET = 20, 4096

_LEAST_VARIETY = 11
_NAME = re.compile(r"\w(?:[\w .-]{0,58}[\w.-])?")
_LOCK = "gateway_keys"
_ACTIVE = GATEWAY_KEYS.c.revoked.is_(None)


class GatewayKeyNotFoundError(NotFoundError):
    noun = "active gateway key"


def digest_of(token: bytes) -> str:
    # A key is long and random, and a slow hash would be paid for on every request.
    return hashlib.sha256(token).hexdigest()


def may_be_key(token: bytes) -> bool:
    """False for what no key can be, such as a client's placeholder."""
    return token.startswith(PREFIX.encode()) or SHORTEST_SECRET <= len(token) <= LONGEST_SECRET


class GatewayKeys:
    def __init__(self, db: Database) -> None:
        self._db = db

    def check(self, name: str, secret: str | None = None) -> None:
        """Raises unless a new key can have this name and this secret."""
        with self._db.read() as connection:
            _check(connection, name, secret)

    def create(
        self,
        name: str,
        *,
        chains: Sequence[str] = (),
        agents: Sequence[str] = (),
        author: str,
        rpm: int | None = None,
        tpm: int | None = None,
        lifetime: float | None = None,
        secret: str | None = None,
    ) -> str:
        """Returns the key itself. It takes the place of a revoked or expired key of its name."""
        token, now = secret or PREFIX + secrets.token_hex(24), time.time()
        allowed, runs = tuple(dict.fromkeys(chains)), tuple(dict.fromkeys(agents))
        expires = None if lifetime is None else now + lifetime
        with self._db.write(_LOCK) as connection:
            _check(connection, name, secret)
            digest = digest_of(token.encode())
            key = GatewayKey(
                name, digest, token[-4:], allowed, author, now, None, rpm, tpm, expires, runs
            )
            upsert(connection, GATEWAY_KEYS, asdict(key))
            detail = _describe(key, is_given=secret is not None)
            audit.record(
                connection, author=author, action="gateway_key.create", subject=name, detail=detail
            )
        return token

    def revoke(self, name: str, *, author: str, digest: str | None = None) -> None:
        """With `digest`, only that very key, and nothing happens if it has gone already."""
        change = update(GATEWAY_KEYS).where(GATEWAY_KEYS.c.name == name, _ACTIVE)
        if digest:
            change = change.where(GATEWAY_KEYS.c.digest == digest)
        with self._db.write(_LOCK) as connection:
            if not connection.execute(change.values(revoked=time.time())).rowcount:
                if digest:
                    return
                raise GatewayKeyNotFoundError(name, [k.name for k in _keys(connection, _ACTIVE)])
            audit.record(connection, author=author, action="gateway_key.revoke", subject=name)

    def all(self) -> list[GatewayKey]:
        """By name, the revoked ones too."""
        return self._read(true())

    def active(self) -> list[GatewayKey]:
        """Those that are not revoked. An expired one is among them, so that it can be told so."""
        return self._read(_ACTIVE)

    def is_active(self, digest: str) -> bool:
        return bool(self._read(_ACTIVE & (GATEWAY_KEYS.c.digest == digest)))

    def _read(self, where: ColumnElement[bool]) -> list[GatewayKey]:
        with self._db.read() as connection:
            return _keys(connection, where)


def _keys(connection: Connection, where: ColumnElement[bool]) -> list[GatewayKey]:
    rows = connection.execute(select(GATEWAY_KEYS).where(where).order_by(GATEWAY_KEYS.c.name))
    return [
        GatewayKey(**{**row, "chains": tuple(row["chains"]), "agents": tuple(row["agents"] or ())})
        for row in rows.mappings()
    ]


def _describe(key: GatewayKey, *, is_given: bool) -> str:
    details = [
        key.chains and f"Limited to {', '.join(key.chains)}",
        key.agents and f"May run {', '.join(key.agents)}",
        key.rates,
        key.expires and f"Expires {datetime.fromtimestamp(key.expires, UTC):%Y-%m-%d %H:%M} UTC",
        is_given and "An existing secret",
    ]
    return ". ".join(str(detail) for detail in details if detail)


def _check(connection: Connection, name: str, secret: str | None) -> None:
    if not _NAME.fullmatch(name) or name.startswith(PREFIX) or name == secret:
        raise SettingsError(
            "A key's name has up to 60 letters, digits, spaces, dots, dashes or underscores, "
            "and is not itself a key."
        )
    named = _keys(connection, GATEWAY_KEYS.c.name == name)
    if named and named[0].state(time.time()) == "active":
        raise SettingsError(f"A key named {name!r} exists. Revoke it, or choose another name.")
    if secret is not None:
        _check_strength(secret)
        same = GATEWAY_KEYS.c.digest == digest_of(secret.encode())
        if others := _keys(connection, same & (GATEWAY_KEYS.c.name != name)):
            raise SettingsError(f"That secret belongs to the key named {others[0].name!r}.")


def _check_strength(secret: str) -> None:
    if not re.fullmatch(rf"[!-~]{{0,{LONGEST_SECRET}}}", secret):
        raise SettingsError(
            f"A secret has up to {LONGEST_SECRET:,} ASCII characters, and no space or line break."
        )
    # Characters that neither go on with a run such as "1234" nor repeat an earlier pair.
    pairs = {(a, b) for a, b in pairwise(secret) if abs(ord(a) - ord(b)) > 1}
    if len(secret) < SHORTEST_SECRET or len(pairs) < _LEAST_VARIETY:
        raise SettingsError(
            f"That secret is too easy to guess. It needs {SHORTEST_SECRET} or more random "
            "characters. Let Atlas make a new key instead."
        )
