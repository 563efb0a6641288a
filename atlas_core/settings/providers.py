"""Providers, and what a user knows about their models."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from atlas_core.settings.base import Address, Count, Table, Variable
from atlas_core.settings.resilience import BreakerSettings

ProtocolName = Literal["openai_chat", "openai_responses", "anthropic", "gemini"]
PresetName = Literal[
    "anthropic",
    "openai",
    "google",
    "deepseek",
    "azure",
    "openrouter",
    "xai",
    "groq",
    "mistral",
    "ollama",
    "llamacpp",
    "vllm",
    "sandbox",
]
PRESET_NAMES: tuple[str, ...] = get_args(PresetName)

Price = Annotated[float, Field(ge=0, le=1_000_000)]


class ModelSettings(Table):
    input_price: Price | None = Field(None, description="USD per million input tokens.")
    output_price: Price | None = Field(None, description="USD per million output tokens.")
    cached_input_price: Price | None = Field(
        None, description="USD per million input tokens read from the provider's cache."
    )
    context_window: Count | None = Field(None, description="Tokens that the model can take.")
    max_output_tokens: Count | None = Field(None, description="Tokens that the model can write.")


class ProviderSettings(Table):
    preset: PresetName | None = Field(
        None, description="Supplies the other keys. A provider named after a preset uses it."
    )
    protocol: ProtocolName | None = Field(
        None, description='The API that it speaks; "openai_chat" where there is no preset.'
    )
    base_url: Address | None = Field(None, description="Up to and including the version.")
    api_key_env: Variable | None = Field(None, description="The variable that holds its key.")
    models: dict[str, ModelSettings] = Field(default_factory=dict)
    breaker: BreakerSettings = Field(default_factory=BreakerSettings)

    @field_validator("base_url")
    @classmethod
    def _ends_at_the_version(cls, address: str | None) -> str | None:
        if address is None:
            return None
        address = address.rstrip("/")
        for endpoint in ("/chat/completions", "/responses", "/messages"):
            if address.endswith(endpoint):
                raise ValueError(f"must end at the version; leave out {endpoint}")
        return address

    @model_validator(mode="after")
    def _sandbox_has_no_address(self) -> Self:
        if self.preset == "sandbox" and self.base_url:
            raise ValueError("the sandbox is scripted and takes no base_url")
        return self

    def preset_name(self, name: str) -> str | None:
        """The preset of this provider, given its name in the settings."""
        return self.preset or (name if name in PRESET_NAMES else None)
