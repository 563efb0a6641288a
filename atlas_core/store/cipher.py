"""The secret key, and the encryption of stored keys with it."""

import base64
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Self

from atlas_core.errors import StorageError
from atlas_core.store.location import Location

SHORTEST_SECRET_KEY = 32
_FILE = "secret.key"


class WrongSecretKeyError(StorageError):
    def __init__(self) -> None:
        super().__init__(
            "The secret key is not the one that this database was set up with. Set "
            "ATLAS_SECRET_KEY to that key, or restore secret.key in ATLAS_HOME. If it is lost, "
            "run `atlas db forget-keys` and enter the providers' keys again."
        )


class Cipher:
    def __init__(self, secret_key: str) -> None:
        secret = os.fsencode(secret_key)
        self._key = base64.urlsafe_b64encode(hmac.digest(secret, b"encryption", "sha256"))
        #: Signs the dashboard's cookies.
        self.signing_key = hmac.digest(secret, b"signing", "sha256")
        #: Tells one secret key from another, and reveals nothing of it.
        self.fingerprint = int.from_bytes(hmac.digest(secret, b"fingerprint", "sha256")[:7])

    @classmethod
    def of(cls, location: Location) -> Self:
        return cls(location.secret_key or _key_in(location.home / _FILE))

    def seal(self, text: str) -> str:
        from cryptography.fernet import Fernet

        return Fernet(self._key).encrypt(text.encode(errors="surrogatepass")).decode()

    def unseal(self, sealed: str) -> str:
        from cryptography.fernet import Fernet, InvalidToken

        try:
            return Fernet(self._key).decrypt(sealed).decode(errors="surrogatepass")
        except InvalidToken:
            raise WrongSecretKeyError from None


def has_secret_key(location: Location) -> bool:
    return location.secret_key is not None or (location.home / _FILE).exists()


def known_secret_key(location: Location) -> str | None:
    """The secret key, from its variable or its file. None before the file is made."""
    with suppress(OSError):
        return location.secret_key or _read_once(location.home / _FILE)
    return None


@lru_cache(maxsize=16)
def _read_once(path: Path) -> str:
    return os.fsdecode(path.read_bytes().strip())


def check_secret_key(secret_key: str | None, *, required: bool) -> None:
    advice = "Make one with: openssl rand -hex 32"
    if secret_key is None and required:
        raise StorageError(
            f"On PostgreSQL, set ATLAS_SECRET_KEY to the same value in every process. {advice}"
        )
    if secret_key is not None and len(secret_key) < SHORTEST_SECRET_KEY:
        raise StorageError(
            f"ATLAS_SECRET_KEY needs at least {SHORTEST_SECRET_KEY} characters. {advice}"
        )


def _key_in(path: Path) -> str:
    try:
        if not path.exists():
            _create(path)
        key = os.fsdecode(path.read_bytes().strip())
    except OSError as error:
        raise StorageError(f"Cannot use the secret key {path}: {error.strerror}.") from None
    if len(key) < SHORTEST_SECRET_KEY:
        raise StorageError(f"The secret key {path} is damaged. Restore it, or delete it.")
    return key


def _create(path: Path) -> None:
    """Create the key file atomically. If several processes try, the first one's file stays."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
        draft.write(f"{secrets.token_hex(32)}\n".encode())
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
