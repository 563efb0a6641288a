"""What a model accepts, where the user knows better than Atlas's profile of its family."""

from typing import Literal, get_args

from pydantic import Field

from atlas_core.settings.base import Count, Table

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
#: From the least to the most.
EFFORTS: tuple[str, ...] = get_args(Effort)
Hint = Literal[
    "temperature",
    "top_p",
    "top_k",
    "seed",
    "presence_penalty",
    "frequency_penalty",
    "reasoning_effort",
    "parallel_tool_calls",
    "cache_control",
]


class ProfileSettings(Table):
    """Each key that is given overrules the profile of the model's family."""

    refuses: list[Hint] | None = Field(None, description="Options that are never sent to it.")
    refuses_while_reasoning: list[Hint] | None = Field(
        None, description="Options that are sent only while it does not reason."
    )
    temperature_with_top_p: bool | None = Field(
        None, description="It takes both at once. Otherwise `top_p` is left out."
    )
    efforts: list[Effort] | None = Field(
        None,
        description="The reasoning efforts that it accepts. Any other becomes the nearest one.",
    )
    reasons_by_default: bool | None = Field(None, description="It reasons unless told not to.")
    thinking: Literal["effort", "budget", "either"] | None = Field(
        None,
        description='What Claude or Gemini takes: an "effort", a "budget" of tokens, or "either".',
    )
    thinking_off: Literal["disabled", "between_tools"] | None = Field(
        None, description="The type of `thinking` that turns Claude's off."
    )
    forced_tool: bool | None = Field(None, description="It can be made to call a tool.")
    tools_need_responses: bool | None = Field(
        None, description="At Azure, requests with tools go over Responses."
    )
    structured_output: bool | None = Field(
        None, description="It takes a JSON Schema. Otherwise the schema goes into the prompt."
    )
    images: bool | None = Field(None, description="It reads images.")
    pdfs: bool | None = Field(None, description="It reads PDF files.")
    prefill: bool | None = Field(
        None, description="It continues an assistant's message that ends the history."
    )
    one_at_a_time: bool | None = Field(
        None, description="Its server queues a request while it answers another."
    )
    embedding_batch: Count | None = Field(None, description="The most texts in one request.")
