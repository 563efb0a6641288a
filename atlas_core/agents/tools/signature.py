"""A typed function's parameters as a JSON Schema, and a model's arguments as its values."""

import inspect
import json
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, get_args, get_origin

from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from atlas_core.agents.tools.arguments import with_whole_numbers
from atlas_core.agents.tools.context import ToolContext
from atlas_core.settings.schemas import MOST_VIOLATIONS, locate

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class _Untitled(GenerateJsonSchema):
    """Generates a schema without titles, which repeat the names and cost tokens."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class Signature:
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._function = function
        try:
            self._parameters = _parameters(function)
            # Numbered fields, since a parameter may be called "json" or "model_config".
            fields: dict[str, Any] = {
                f"field_{number}": _field(parameter)
                for number, parameter in enumerate(self._parameters)
                if parameter.kind not in _VARIADIC and not _is_context(parameter)
            }
            config = ConfigDict(extra="forbid", allow_inf_nan=False)
            self._model = create_model("Arguments", __config__=config, **fields)
            self.schema = self._model.model_json_schema(schema_generator=_Untitled)
        except (NameError, PydanticUserError) as error:
            cause = str(error).partition("\n")[0].partition(". ")[0]
            raise TypeError(f"The parameters of tool {name} have no JSON form: {cause}") from error
        del self.schema["title"]
        self.takes_context = any(map(_is_context, self._parameters))

    def violations(self, arguments: dict[str, Any]) -> list[str]:
        try:
            self.values(arguments)
        except ValidationError as error:
            return [locate(e["loc"], e["msg"]) for e in error.errors()[:MOST_VIOLATIONS]]
        return []

    def values(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments in the parameters' own types, with the defaults."""
        text = json.dumps(with_whole_numbers(arguments))
        parsed = self._model.model_validate_json(text, strict=True)
        fields = self._model.model_fields
        return {str(field.alias): getattr(parsed, name) for name, field in fields.items()}

    def bind(self, values: dict[str, Any], context: ToolContext) -> Callable[[], Any]:
        return _bind(self._function, self._parameters, values, context)

    def bind_check(
        self, check: Callable[..., Any], values: dict[str, Any], context: ToolContext
    ) -> Callable[[], Any]:
        """A check takes those of the tool's parameters that it names, or all with `**`."""
        parameters = _parameters(check)
        bound = _bind(check, parameters, values, context)
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            return partial(bound, **values)
        return bound

    def verify_check(self, name: str, check: Callable[..., Any]) -> None:
        known = self.schema["properties"]
        for parameter in _parameters(check):
            needed = parameter.kind not in _VARIADIC and parameter.default is parameter.empty
            if needed and parameter.name not in known and not _is_context(parameter):
                raise TypeError(
                    f"The check of tool {name} takes {parameter.name}, "
                    f"but the tool's parameters are: {', '.join(known) or 'none'}."
                )


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    # What a partial has fixed, such as a tenant, is not the model's to change.
    fixed = function.keywords if isinstance(function, partial) else ()
    return [parameter for parameter in parameters if parameter.name not in fixed]


def _is_context(parameter: inspect.Parameter) -> bool:
    annotations = (parameter.annotation, *get_args(parameter.annotation))
    return any((get_origin(each) or each) is ToolContext for each in annotations)


def _field(parameter: inspect.Parameter) -> tuple[Any, Any]:
    annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
    default = ... if parameter.default is parameter.empty else parameter.default
    return Annotated[annotation, Field(alias=parameter.name)], default


def _bind(
    function: Callable[..., Any],
    parameters: list[inspect.Parameter],
    values: dict[str, Any],
    context: ToolContext,
) -> Callable[[], Any]:
    named = {
        parameter.name: context if _is_context(parameter) else values[parameter.name]
        for parameter in parameters
        if parameter.name in values or _is_context(parameter)
    }
    positional = [named.pop(p.name) for p in parameters if p.kind is p.POSITIONAL_ONLY]
    return partial(function, *positional, **named)
