"""What all tables of the settings share."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from atlas_core.common.limits import NAME_CHARACTERS

#: The validation context of settings that passed every check when they were saved.
SAVED = object()


class Table(BaseModel):
    """Strict, frozen, and closed to unknown keys. It remembers which keys were given."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,
    )

    def overruled_by(self, other: Self) -> Self:
        """This table with the keys that `other` gives."""
        return self.model_copy(update={key: getattr(other, key) for key in other.model_fields_set})


def _name(value: str) -> str:
    if not re.fullmatch(r"\w[\w .-]{0,63}", value) or value != value.strip():
        raise ValueError("a name has up to 64 letters, digits, spaces, dots, dashes or underscores")
    return value


def _chain_name(value: str) -> str:
    if not (0 < len(value) <= NAME_CHARACTERS and value.isprintable() and value == value.strip()):
        raise ValueError(
            f"a chain's name has up to {NAME_CHARACTERS} printable characters, and no space at "
            "either end"
        )
    return value


def _variable(value: str) -> str:
    # Mixed case at this length is a pasted key, and it must not be saved or repeated.
    looks_like_key = len(value) >= 24 and value not in (value.upper(), value.lower())
    if looks_like_key or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,127}", value):
        raise ValueError("must be the name of an environment variable, not the secret itself")
    if value in ("ATLAS_SECRET_KEY", "ATLAS_DATABASE_URL"):
        raise ValueError(f"{value} is Atlas's own secret and is never sent anywhere")
    return value


def _address(value: str) -> str:
    value = value.strip()
    try:
        parts = urlsplit(value)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not value.isprintable() or " " in value:
        raise ValueError("must be a URL that starts with http:// or https://")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("must hold no password or query; name a variable for the key instead")
    return value


Name = Annotated[str, AfterValidator(_name)]
#: Whatever clients already send as their model, such as "llama3.1:8b".
ChainName = Annotated[str, AfterValidator(_chain_name)]
Variable = Annotated[str, AfterValidator(_variable)]
Address = Annotated[str, AfterValidator(_address)]
Count = Annotated[int, Field(ge=1)]
Seconds = Annotated[float, Field(ge=0)]
PositiveSeconds = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(gt=0, le=1)]
