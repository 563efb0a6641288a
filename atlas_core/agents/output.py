"""Checks the form of an agent's final answer. Nothing here runs code or makes a request."""

import functools
import json
import math
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_origin

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from atlas_core.common import limits
from atlas_core.messages import JsonFormat, Message
from atlas_core.settings import AgentSettings
from atlas_core.settings.schemas import MOST_VIOLATIONS, check_schema, locate, violations

#: The longest answer that is checked: several times what any model can write in one call.
ANSWER_CHARACTERS = 2_000_000

_OPENING_FENCE = re.compile(r"(`{3,}|~{3,})(?:[ \t]*(?:[\w+-]+[ \t]*)?\r?\n|json\b)?", re.I)
_TOO_DEEP = f"It nests more than {limits.NESTING} levels deep."
_FORMS = {"json": "one JSON value", "python": "Python source code"}
#: The field that holds a list or a plain value, since providers want an object at the root.
_WRAPPER = "result"


@dataclass(frozen=True, slots=True)
class Accepted:
    #: The answer, without a code fence.
    text: str
    #: The decoded JSON or the caller's type; None for text and Python.
    value: Any = None


@dataclass(frozen=True, slots=True)
class Rejected:
    kind: Literal["json", "python", "truncated", "judge"]
    #: May quote the answer.
    reason: str
    #: The message that asks the model again.
    correction: str

    @property
    def message(self) -> str:
        """The text for the log, which quotes nothing from the answer."""
        return f"The answer failed the {self.kind} check."

    def exchange(self, answer: Message) -> tuple[Message, ...]:
        """The messages to add, so that the model writes `answer` again."""
        # Some protocols refuse a message with nothing in it.
        answer = answer if answer.text.strip() else Message("assistant", "(no answer)")
        return (answer, Message("user", self.correction))


@dataclass(frozen=True, slots=True)
class OutputCheck:
    """The form that an answer must have: how to ask for it, and how to check it."""

    form: Literal["text", "json", "python"] = "text"
    schema: Mapping[str, Any] | None = None
    #: Reads the caller's type.
    adapter: TypeAdapter[Any] | None = None
    #: `schema` has the caller's type in the one field of an object.
    wrapped: bool = False
    #: What the caller itself asks of the provider.
    requested: JsonFormat | None = None

    @classmethod
    def for_agent(cls, agent: AgentSettings, output: object = None) -> "OutputCheck":
        """The agent's own check or, in its place, that of a caller's `output`."""
        return cls(agent.output, agent.output_schema) if output is None else cls.of(output)

    @classmethod
    def of(cls, output: Any) -> "OutputCheck":
        """The check of a type, or of a form by its name. Raises `TypeError` for anything else."""
        if isinstance(output, OutputCheck):
            return output
        if output is str:
            return cls()
        if output in ("text", "json", "python"):
            return cls(output)
        # A union's members compare equal in any order, so only classes are remembered.
        if isinstance(output, type):
            return _check_of_class(output)
        if get_origin(output) or type(output).__module__.startswith("typing"):
            return _check_of_type(output)
        hint = " For a JSON Schema, use json_format." if isinstance(output, Mapping) else ""
        raise TypeError(
            f"output takes a type, such as a Pydantic model or list[int]. It was given a value of "
            f"type {type(output).__name__}.{hint}"
        )

    @classmethod
    def of_format(cls, requested: JsonFormat) -> "OutputCheck":
        """The check of a caller's JSON Schema. Raises `TypeError` where that is not valid."""
        try:
            check_schema(requested.schema or {})
        except ValueError as error:
            raise TypeError(f"The schema of json_format {error}.") from None
        return cls("json", requested.schema, requested=requested)

    @property
    def json_format(self) -> JsonFormat | None:
        """What to ask of the provider, whose structured output can only be an object."""
        if self.form != "json" or (self.schema and self.schema.get("type") != "object"):
            return None
        return self.requested or JsonFormat(self.schema or None)

    @property
    def instruction(self) -> str:
        """Tells the model the form, since not every provider has structured output."""
        if self.form == "text":
            return ""
        instruction = f"Your final answer must be {_FORMS[self.form]} and nothing else."
        if self.schema:
            schema = json.dumps(self.schema, ensure_ascii=False, default=str)
            instruction += f" It must match this JSON Schema: {schema}"
        return instruction

    def verify(self, text: str, *, truncated: bool = False) -> Accepted | Rejected:
        if self.form == "text":
            return Accepted(text)
        # A cut-off program or number can still parse.
        if truncated:
            return self._reject("truncated", "It was cut off at the output limit.")
        try:
            if len(text) > ANSWER_CHARACTERS:
                raise ValueError(f"It is over the limit of {ANSWER_CHARACTERS:,} characters.")
            answer = _unfenced(text)
            if not answer:
                raise ValueError("It is empty.")
            if self.form == "json":
                return self._decode(answer)
            _parse_python(answer)
        except ValueError as error:
            return self._reject(self.form, str(error))
        return Accepted(answer)

    def _decode(self, answer: str) -> Accepted:
        value = _parse_json(answer)
        # A model with no structured output may leave the wrapper out, which does no harm.
        if self.wrapped and isinstance(value, dict) and value.keys() == {_WRAPPER}:
            answer = json.dumps(value[_WRAPPER], ensure_ascii=False)
        problems = []
        if self.adapter:
            try:
                value = self.adapter.validate_json(answer)
            except ValidationError as error:
                problems = [locate(e["loc"], e["msg"]) for e in error.errors()[:MOST_VIOLATIONS]]
        elif self.schema:
            problems = violations(self.schema, value)
        if problems:
            raise ValueError(f"It does not match the schema: {'; '.join(problems)}.")
        return Accepted(answer, value)

    def _reject(self, kind: Literal["json", "python", "truncated"], reason: str) -> Rejected:
        again = "a shorter answer that is complete" if kind == "truncated" else "the whole answer"
        correction = (
            f"Your answer was rejected. {reason} Write {again} again, with no explanation, "
            f"apology or other text before or after it. {self.instruction}"
        )
        return Rejected(kind, reason, correction)


def _check_of_type(output: Any) -> OutputCheck:
    try:
        adapter = TypeAdapter(output)
        schema = adapter.json_schema()
    except (PydanticUserError, NameError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise TypeError(f"output takes a type that Pydantic reads from JSON: {cause}") from None
    # A model that holds itself comes as a bare reference.
    if reference := schema.pop("$ref", None):
        schema |= schema["$defs"][reference.rpartition("/")[2]]
    if schema.get("type") == "object":
        return OutputCheck("json", schema, adapter)
    wrapper = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
    wrapper |= {"type": "object", "properties": {_WRAPPER: schema}, "required": [_WRAPPER]}
    return OutputCheck("json", wrapper | {"additionalProperties": False}, adapter, wrapped=True)


_check_of_class = functools.lru_cache(maxsize=256)(_check_of_type)


def _unfenced(text: str) -> str:
    text = text.strip()
    opening = _OPENING_FENCE.match(text)
    if opening and text[opening.end() :].endswith(opening[1]):
        return text[opening.end() :].rstrip(opening[1][0]).strip()
    return text


def _finite(literal: str) -> float:
    number = float(literal)
    if not math.isfinite(number):
        raise ValueError(f"{literal[:20]} is not a finite number")
    return number


def _parse_json(answer: str) -> Any:
    try:
        value = json.loads(answer, parse_float=_finite, parse_constant=_finite)
    except ValueError as error:
        raise ValueError(f"It is not valid JSON: {error}.") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if limits.too_deep(value):
        raise ValueError(_TOO_DEEP)
    return value


def _parse_python(answer: str) -> None:
    try:
        # Compiling runs nothing, and finds what parsing alone misses, such as a stray `return`.
        with warnings.catch_warnings(action="ignore"):
            compile(answer, "<answer>", "exec", dont_inherit=True)
    except SyntaxError as error:
        place = f" on line {error.lineno}" if error.lineno else ""
        raise ValueError(f"It is not valid Python: {error.msg}{place}.") from None
    except ValueError as error:
        raise ValueError(f"It is not valid Python: {error}.") from None
    except (RecursionError, MemoryError):
        raise ValueError("It nests too deeply for Python's parser.") from None
