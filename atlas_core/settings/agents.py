"""Agents, their output checks, and MCP servers."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from atlas_core.settings.base import Address, Count, Table


class JudgeSettings(Table):
    chain: str = Field(description="The chain that judges; a cheap one will do.")
    rubric: str = Field(min_length=1, description="What an acceptable answer is like.")


class AgentSettings(Table):
    chain: str = Field("default", description='A chain\'s name, or "provider/model".')
    instructions: str = Field("You are a helpful assistant.", description="The system prompt.")
    tools: list[str] = Field(default_factory=list, description="The tools that it may call.")
    allow: list[str] = Field(
        default_factory=list, description="Tools that run without waiting for approval."
    )
    max_steps: Count = Field(20, description="Model calls in a run.")
    max_tool_calls: Count = Field(15, description="Tool calls in a run.")
    max_repeats: int = Field(3, ge=2, description="The repeat of a fruitless call that is not run.")
    max_output_tokens: Count | None = Field(None, description="The limit on each answer.")
    output: Literal["text", "json", "python"] = Field("text", description="The answer's form.")
    output_schema: dict[str, Any] | None = Field(
        None, description='A JSON Schema, for output = "json".'
    )
    output_retries: int = Field(2, ge=0, description="How often a rejected answer is asked again.")
    judge: JudgeSettings | None = None


class McpSettings(Table):
    command: list[str] | None = Field(
        None, min_length=1, description="Starts a stdio server. Never settable from the browser."
    )
    url: Address | None = Field(None, description="A streamable HTTP server.")

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("needs either command or url")
        return self
