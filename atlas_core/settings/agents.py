"""Agents, their output checks, and MCP servers."""

from typing import Any, Literal, Self

import tomli_w
from pydantic import Field, ValidationInfo, field_validator, model_validator

from atlas_core.settings.base import SAVED, Address, Count, PositiveSeconds, Table, Variable
from atlas_core.settings.schemas import check_schema


class JudgeSettings(Table):
    chain: str = Field(description="The chain that judges; a cheap one will do.")
    rubric: str = Field(description="What an acceptable answer is like.")

    @field_validator("rubric")
    @classmethod
    def _not_blank(cls, rubric: str) -> str:
        if not rubric.strip():
            raise ValueError("is empty; say what an acceptable answer is like")
        return rubric


class AgentSettings(Table):
    chain: str = Field("default", description='A chain\'s name, or "provider/model".')
    instructions: str = Field("You are a helpful assistant.", description="The system prompt.")
    tools: list[str] = Field(
        default_factory=list,
        description='The tools that it may call; "files.*" is all of an MCP server\'s.',
    )
    allow: list[str] = Field(
        default_factory=list, description="Tools that run without waiting for approval."
    )
    max_steps: Count = Field(20, description="The most model calls in a run.")
    max_tool_calls: Count = Field(15, description="The most tool calls in a run.")
    max_repeats: int = Field(
        3, ge=2, description="At this count, a tool call that makes no progress is not run."
    )
    max_output_tokens: Count | None = Field(None, description="The limit on each answer.")
    timeout: PositiveSeconds | None = Field(None, description="The limit on a run, with its tools.")
    temperature: float | None = Field(None, ge=0, description="How random the sampling is.")
    top_p: float | None = Field(
        None, ge=0, le=1, description="The probability mass for nucleus sampling."
    )
    stop: list[str] = Field(default_factory=list, description="Strings at which an answer ends.")
    seed: int | None = Field(None, description="Makes sampling repeatable, where the model can.")
    presence_penalty: float | None = Field(
        None, description="Discourages tokens that have appeared."
    )
    frequency_penalty: float | None = Field(
        None, description="Discourages tokens by how often they have appeared."
    )
    reasoning_effort: str | None = Field(
        None, description='Such as "none", "low", "medium" or "high".'
    )
    tool_choice: str | None = Field(
        None,
        description='"auto", "none" or, for a run\'s first call, "required" or a tool\'s name.',
    )
    parallel_tool_calls: bool | None = Field(
        None, description="False for at most one tool call in a reply."
    )
    extra_body: dict[str, Any] | None = Field(
        None, description="Further fields for the provider's JSON."
    )
    output: Literal["text", "json", "python"] = Field(
        "text", description="The format of the answer: text, json or python."
    )
    output_schema: dict[str, Any] | None = Field(
        None, description='A JSON Schema, for output = "json".'
    )
    output_retries: int = Field(2, ge=0, description="How often a rejected answer is asked again.")
    judge: JudgeSettings | None = None

    @field_validator("output_schema")
    @classmethod
    def _usable_schema(
        cls, schema: dict[str, Any] | None, info: ValidationInfo
    ) -> dict[str, Any] | None:
        # Checking a saved one again would make every start load jsonschema.
        if schema is not None and info.context is not SAVED:
            try:
                tomli_w.dumps(schema)
            except TypeError:
                raise ValueError(
                    'holds null, which a settings file cannot; allow it with "type": "null"'
                ) from None
            check_schema(schema)
        return schema

    @field_validator("extra_body")
    @classmethod
    def _fits_a_file(cls, fields: dict[str, Any] | None) -> dict[str, Any] | None:
        try:
            tomli_w.dumps(fields or {})
        except TypeError:
            raise ValueError("holds null, which a settings file cannot") from None
        return fields

    @model_validator(mode="after")
    def _schema_applies(self) -> Self:
        if self.output_schema is not None and self.output != "json":
            raise ValueError('has an output_schema, which needs output = "json"')
        return self


class McpSettings(Table):
    command: list[str] | None = Field(
        None, min_length=1, description="Starts a stdio server. Never settable from the browser."
    )
    url: Address | None = Field(None, description="A streamable HTTP server.")
    env: list[Variable] = Field(
        default_factory=list, description="Variables that are passed on to the command."
    )
    api_key_env: Variable | None = Field(
        None, description="The variable whose value is sent to the url as a bearer token."
    )
    polls: list[str] = Field(
        default_factory=list, description="Its tools that are meant to be called again and again."
    )
    changes_state: list[str] = Field(
        default_factory=list, description="Its tools whose success resets the loop counts."
    )
    timeout: PositiveSeconds = Field(60.0, description="The limit on one call of its tools.")

    @model_validator(mode="after")
    def _command_or_url(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("needs either command or url")
        if self.env and self.url:
            raise ValueError("has env, which is for a command; a url takes api_key_env")
        if self.api_key_env and self.command:
            raise ValueError("has api_key_env, which is for a url; a command takes env")
        return self
