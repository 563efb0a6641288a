"""Whom a breaker or a rest applies to: one caller, one key, one user of any key, or everyone.

A caller is the digest of a gateway key followed by that of a user. A group of callers is the
key's digest alone, `_ANY_KEY` and the user's, or `EVERYONE`. They are stored with the breakers.
"""

import hashlib
from functools import lru_cache

from atlas_core.events import Scope

EVERYONE = ""
_DIGEST_BYTES = 6
_KEY_LENGTH = 2 * _DIGEST_BYTES
_ANY_KEY = "*" * _KEY_LENGTH


def caller_of(scope: Scope) -> str:
    """The string of exactly this gateway key and user."""
    return _digest(scope.key) + _digest(scope.user)


def includes(callers: str, caller: str) -> bool:
    """Whether `caller` is one of `callers`."""
    return caller.startswith(callers) or callers == _ANY_KEY + caller[_KEY_LENGTH:]


def covering(one: str, other: str) -> str:
    """The narrowest string that applies to both."""
    if one == other:
        return one
    key, user = one[:_KEY_LENGTH], one[_KEY_LENGTH:]
    if key != _ANY_KEY and other.startswith(key):
        return key
    is_one_user = user not in ("", _digest(None)) and user == other[_KEY_LENGTH:]
    return _ANY_KEY + user if is_one_user else EVERYONE


@lru_cache(maxsize=1024)
def _digest(name: str | None) -> str:
    data = (name or "").encode(errors="replace")
    return hashlib.blake2s(data, digest_size=_DIGEST_BYTES).hexdigest()
