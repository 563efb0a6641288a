"""One mapping of a LiteLLM file. It knows which keys were read, so that the rest can be named."""

import math
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel

from atlas_core.errors import SettingsError
from atlas_core.importer.hints import hint_for
from atlas_core.importer.report import ImportReport, variable_in
from atlas_core.settings.files import validated

TomlTable = dict[str, Any]

_LARGEST_NUMBER = 1e15


class Section:
    """Reads a mapping's keys. Each method returns None for a missing key, or notes a wrong one."""

    def __init__(
        self,
        data: Mapping[str, Any],
        place: str,
        report: ImportReport,
        environ: Mapping[str, str],
        model: str | None = None,
    ) -> None:
        self.report = report
        self.environ = environ
        #: The `model_name` that it belongs to.
        self.model = model
        self._data = {key: value for key, value in data.items() if value is not None}
        self._place = place
        self._read: set[str] = set()
        self._children: list[Section] = []

    @classmethod
    def root(cls, data: TomlTable, report: ImportReport, environ: Mapping[str, str]) -> Self:
        """The whole file. Its `environment_variables` overrule `environ`, as in LiteLLM."""
        variables = dict(environ)
        root = cls(data, "", report, variables)
        own = root.section("environment_variables")
        for name in own.names():
            if (named := variable_in(value := own.raw(name))) is None or named in variables:
                variables[name] = variables[named] if named else str(value)
            if named != name:
                own.note(name, "settings hold no variables. Set it where Atlas runs.")
        return root

    def __contains__(self, key: str) -> bool:
        return key in self._data

    def names(self) -> list[str]:
        """Its keys."""
        return list(self._data)

    def raw(self, key: str) -> Any:
        """The value as it stands. It may be a secret."""
        self._read.add(key)
        return self._data.get(key)

    def value(self, key: str) -> Any:
        """The value, or that of the variable which it names. It may be a secret."""
        if (variable := variable_in(value := self.raw(key))) is None:
            return value
        if found := self.environ.get(variable, "").strip():
            self.note(key, f"the present value of {variable} is written into the settings.")
        else:
            self.note(key, f"{variable} is not set. Set it, and import again.")
        return found or None

    def text(self, key: str) -> str | None:
        """One line of text. It may be a secret."""
        value = self.value(key)
        if type(value) in (str, int, float) and str(value).strip().isprintable():
            return str(value).strip() or None
        if value is not None:
            self.note(key, "left out, since it should be one line of text.")
        return None

    def name(self, key: str) -> str | None:
        """A name or an id, which is safe to print."""
        if (text := self.text(key)) and not self.report.is_printable_name(text):
            self.note(key, "left out, since it looks like a key.")
            return None
        return text

    def number(self, key: str) -> float | None:
        """Zero or more. YAML reads 1e-6 as text, and people put numbers in quotes."""
        if (value := self.value(key)) is None:
            return None
        try:
            number = float(value) if type(value) in (str, int, float) else math.nan
        except ValueError:
            number = math.nan
        if 0 <= number <= _LARGEST_NUMBER:
            return number
        self.note(key, "left out, since it should be a number of 0 or more.")
        return None

    def count(self, key: str) -> int | None:
        """A whole number of zero or more."""
        return None if (number := self.number(key)) is None else int(number)

    def entries(self, key: str) -> list[Any]:
        """A list."""
        if not isinstance(value := self.raw(key), list | None):
            self.note(key, "left out, since it should be a list.")
            return []
        return value or []

    def section(self, key: str) -> "Section":
        """A mapping within this one; an empty one if it is absent."""
        return self.child(self.raw(key), self.place_of(key))

    def child(self, data: object, place: str) -> "Section":
        """A section of `data`, whose unread keys are reported together with this one's."""
        if not isinstance(data, dict | None):
            self.report.add(place, "left out, since it should hold keys and values.", self.model)
        mapping = data if isinstance(data, dict) else {}
        self._children.append(Section(mapping, place, self.report, self.environ, self.model))
        return self._children[-1]

    def overlay(self, values: Mapping[str, Any], *, overrule: bool) -> None:
        """Add keys that LiteLLM takes from elsewhere in the file."""
        given = {key: value for key, value in values.items() if value is not None}
        self._data = self._data | given if overrule else given | self._data

    def accepted(self, key: str, schema: type[BaseModel], table: TomlTable) -> bool:
        """Whether Atlas takes `table`, which was made from `key`. If not, it notes why."""
        try:
            validated(schema, table)
        except SettingsError as error:
            self.note(key, f"left out ({str(error).splitlines()[0]}).")
            return False
        return True

    def place_of(self, key: str) -> str:
        """The path of one of its keys, for a note."""
        return ".".join(filter(None, (self._place, self.report.shown(key))))

    def note(self, key: str, message: str) -> None:
        """Tell the user about one of its keys."""
        self.report.add(self.place_of(key), message, self.model)

    def discard(self) -> None:
        """All of it is left out, and a note says so already."""
        self._data, self._children = {}, []

    def report_unread(self) -> None:
        """Name each key that nothing has read, here and below."""
        for child in self._children:
            child.report_unread()
        for key, value in self._data.items():
            if key not in self._read and value not in ([], {}):
                self.note(key, hint_for(key))
