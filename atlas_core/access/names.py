"""Reads whom an admin means, so that a role never goes to a name that nobody can have."""

import re
from collections.abc import Collection

from atlas_core.access.identity import DOMAIN, SUBJECT_PREFIX, is_email, is_name, person
from atlas_core.access.sign_in import Oidc, Proxy, SignIn
from atlas_core.errors import SettingsError
from atlas_core.records.access import Kind

_LONGEST_LIST = 4000

# An address as mail programs write it: Carol <carol@example.com>, or "Doe, Carol" <…>.
_MAILBOX = re.compile(r'(?:"[^"]*"\s*|(?<![^\s;,>])[^<>;,"@\r\n]*)?<([^<>]*)>')
_SEPARATOR = re.compile(r"[;,\r\n\t]")


def names_in(kind: Kind, text: str, sign_in: SignIn | None, known: Collection[str]) -> list[str]:
    """The names in `text`, as they are stored. `known` are people who have signed in.

    Raises SettingsError, with the reason, if any of them could match nobody.
    """
    if len(text) > _LONGEST_LIST:
        raise SettingsError(f"Give up to {_LONGEST_LIST:,} characters of names at a time.")
    if kind == "person":
        names = [_person(each, sign_in, known) for each in _split(_MAILBOX.sub(r",\1,", text))]
    elif kind == "domain":
        names = [_domain(each) for each in _split(text.replace(" ", ","))]
    else:
        names = [text.strip()]
    if kind == "group" and sign_in and isinstance(sign_in.method, Proxy):
        if not sign_in.method.groups_header:
            raise SettingsError("Your proxy names no groups. Set ATLAS_PROXY_GROUPS_HEADER first.")
        # Its header has commas between groups. In a token, a comma can be part of a name.
        names = [each for part in text.split(",") if (each := part.strip())]
    if not names or not all(map(is_name, names)):
        raise SettingsError(f"Give the {kind}'s name, in up to 256 printable characters.")
    return list(dict.fromkeys(names))


def _split(text: str) -> list[str]:
    names: list[str] = []
    for part in _SEPARATOR.split(text):
        words = part.split()
        names += words if all(map(is_email, words)) else [part.strip()]
    return names


def _person(name: str, sign_in: SignIn | None, known: Collection[str]) -> str:
    is_quoted = len(name) > 2 and name[0] == name[-1] == '"'
    name = name[1:-1] if is_quoted else name.removeprefix("mailto:")
    if name.startswith(("@", "*@")):
        raise SettingsError(f"For everyone at {name.partition('@')[2]}, choose E-mail domain.")
    if sign_in is None or is_email(name) or name.startswith(SUBJECT_PREFIX):
        return person(name)
    if isinstance(sign_in.method, Oidc):
        raise SettingsError(
            f"{name} is not an e-mail address, so it would match nobody. Write the person's "
            f"address, or the name beginning with {SUBJECT_PREFIX} that they see on signing in."
        )
    if not is_quoted and all(map(is_email, [*sign_in.admins, *known])):
        raise SettingsError(
            f"{name} is not an e-mail address, and your proxy has named everyone by one so far. "
            "Write the address. If this is the name that they see, put it in double quotes."
        )
    return name


def _domain(name: str) -> str:
    domain = name.removeprefix("*").removeprefix("@")
    if not DOMAIN.fullmatch(domain):
        raise SettingsError("Write the domain as it follows the @, such as example.com.")
    return domain.lower()
