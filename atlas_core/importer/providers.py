"""Gives each deployment a provider, and each provider a name."""

import copy
import re
from collections.abc import Collection
from typing import NamedTuple

from atlas_core.importer.connections import ProviderConnection, set_at
from atlas_core.importer.deployments import Deployment
from atlas_core.importer.section import TomlTable
from atlas_core.providers.presets import PRESETS

_LIMITS = ("rpm", "tpm", "max_concurrent")
#: LiteLLM's key for each of a provider's keys that names a variable.
_SOURCES = {"api_key_env": "api_key", "credentials_env": "vertex_credentials"}


def free_name(wanted: str, taken: Collection[str]) -> str:
    """A valid name for a table that is like `wanted`, and is not `taken`."""
    stem = re.sub(r"[^A-Za-z0-9_.-]+", "-", wanted)[:56].strip("-.") or "custom"
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


class _Provider(NamedTuple):
    name: str
    table: TomlTable
    models: dict[str, TomlTable]


class ProviderTables:
    """The `[providers]` of an import."""

    def __init__(self) -> None:
        self._providers: dict[str, _Provider] = {}
        self._by_connection: dict[str, list[_Provider]] = {}
        #: By the secret that each is to hold.
        self._variables: dict[str, str] = {}

    def add(self, deployment: Deployment, model_id: str, table: TomlTable) -> str:
        """The "provider/model" of a deployment.

        One model under two names, with other params or limits for each, needs two providers.
        """
        shared = self._sharing(deployment.connection)
        provider = next((p for p in shared if p.models.get(model_id, table) == table), None)
        if provider is None:
            shared.append(provider := self._new(deployment, None))
        provider.models[model_id] = table
        self._note_literals(deployment)
        return f"{provider.name}/{model_id}"

    def add_wildcard(self, deployment: Deployment, name: str | None) -> str:
        """The name of a provider for any model: `name`, if one is given and it is free."""
        provider = self._new(deployment, name)
        limits = {key: deployment.table[key] for key in _LIMITS if key in deployment.table}
        provider.table.update(limits)
        if not limits:
            self._sharing(deployment.connection).append(provider)
        if others := sorted(deployment.table.keys() - limits.keys()):
            message = f"a wildcard has no model's table, so its {', '.join(others)} is left out."
            deployment.params.note("model", message)
        self._note_literals(deployment)
        return provider.name

    def tables(self) -> TomlTable:
        """Each provider's table."""
        tables = {}
        for name, table, models in self._providers.values():
            given = {model: own for model, own in models.items() if own}
            tables[name] = table | {"models": given} if given else table
        return tables

    def _sharing(self, connection: ProviderConnection) -> list[_Provider]:
        return self._by_connection.setdefault(repr((connection.table, connection.literals)), [])

    def _new(self, deployment: Deployment, wanted: str | None) -> _Provider:
        connection = deployment.connection
        table = copy.deepcopy(connection.table)
        # A provider that is named after a preset would use it.
        reserved = PRESETS.keys() - {table.get("preset"), wanted} | {"sandbox"}
        name = free_name(wanted or connection.name, self._providers.keys() | reserved)
        if table.get("preset") == name:
            del table["preset"]
        elif name in PRESETS and "preset" not in table:
            table["protocol"] = "openai_chat"
            if "api_key_env" not in table:  # Or the preset's key would go to this address.
                connection.literals.setdefault(("api_key_env",), "")
        for path, secret in connection.literals.items():
            set_at(table, path, self._variable(name, path, secret))
        self._providers[name] = _Provider(name, table, {})
        return self._providers[name]

    def _variable(self, provider: str, path: tuple[str, ...], secret: str) -> str:
        """The variable for a secret. It starts with ATLAS_, since the usual one may be in use."""
        if secret not in self._variables:
            wanted = f"ATLAS_{provider}_{path[-1].removesuffix('_env')}".upper()
            taken = {name.replace("_", "-") for name in self._variables.values()}
            name = free_name(re.sub(r"[\W_]", "-", wanted), taken)
            self._variables[secret] = name.replace("-", "_")
        return self._variables[secret]

    def _note_literals(self, deployment: Deployment) -> None:
        for path, secret in deployment.connection.literals.items():
            key = _SOURCES.get(path[0]) or f"extra_headers.{path[-1]}"
            deployment.params.note(
                key, f"its value is not copied. Put it in the variable {self._variables[secret]}."
            )
