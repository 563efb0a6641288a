"""Providers, and what a user knows about their models."""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from atlas_core.common.model_name import is_model_name
from atlas_core.settings.base import Address, Count, Table, Variable
from atlas_core.settings.profiles import ProfileSettings
from atlas_core.settings.requests import Headers, HeaderVariables, Params, Query
from atlas_core.settings.resilience import BreakerSettings

ProtocolName = Literal["openai_chat", "openai_responses", "anthropic", "gemini"]
PresetName = Literal[
    "anthropic",
    "openai",
    "google",
    "deepseek",
    "azure",
    "bedrock",
    "vertex",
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
LimitValue = Annotated[int, Field(ge=1, le=10**12)]

#: The keys that belong to a cloud, and the presets that take each.
CLOUD_KEYS = {
    "region": ("bedrock", "vertex"),
    "aws_profile": ("bedrock",),
    "project": ("vertex",),
    "credentials_env": ("vertex",),
    "entra_id": ("azure",),
}
# These become part of an address that credentials are sent to.
REGION = re.compile(r"[a-z][a-z0-9-]{0,39}")
# Stricter, since other names under amazonaws.com, such as s3, lead to its customers.
AWS_REGION = re.compile(r"[a-z]{2,4}(?:-[a-z]{1,12}){1,2}-[0-9]{1,2}")
PROJECT = re.compile(r"[a-z0-9][a-z0-9.:-]{0,99}")


class ModelSettings(Table):
    input_price: Price | None = Field(None, description="USD per million input tokens.")
    output_price: Price | None = Field(None, description="USD per million output tokens.")
    cached_input_price: Price | None = Field(
        None, description="USD per million input tokens read from the provider's cache."
    )
    context_window: Count | None = Field(None, description="The model's context window, in tokens.")
    max_output_tokens: Count | None = Field(
        None, description="The model's longest answer, in tokens."
    )
    base_model: str | None = Field(
        None,
        description='The "provider/model" that it runs. Gives its prices, window and profile.',
    )
    params: Params | None = Field(
        None, description="Sent with each request for text, unless the caller sets them."
    )
    profile: ProfileSettings | None = None
    weight: float = Field(1.0, gt=0, le=1_000_000, description="Its share of a pool's calls.")
    rpm: LimitValue | None = Field(None, description="Requests per minute, from all processes.")
    tpm: LimitValue | None = Field(
        None, description="Tokens per minute, input and output together."
    )
    max_concurrent: LimitValue | None = Field(None, description="Concurrent requests.")

    @field_validator("base_model")
    @classmethod
    def _names_its_provider(cls, name: str | None) -> str | None:
        if name is not None and not is_model_name(name):
            raise ValueError('must be "provider/model", such as "openai/gpt-6-luna"')
        return name


class ProviderSettings(Table):
    preset: PresetName | None = Field(
        None,
        description="Defaults for the other keys. If unset, the preset of the same name.",
    )
    protocol: ProtocolName | None = Field(
        None, description='The API that it speaks; "openai_chat" where there is no preset.'
    )
    base_url: Address | None = Field(
        None, description="Its URL, up to and including the version, such as /v1."
    )
    api_key_env: Variable | None = Field(
        None, description="The environment variable that holds its API key."
    )
    headers: Headers | None = Field(None, description="HTTP headers for every request.")
    headers_env: HeaderVariables | None = Field(
        None, description="Secret headers: each one's name, and the variable with its value."
    )
    query: Query | None = Field(None, description="Query parameters for every request.")
    region: str | None = Field(None, description="For `bedrock` and `vertex`.")
    aws_profile: str | None = Field(
        None, min_length=1, description="For `bedrock`: a profile in `~/.aws/config`."
    )
    project: str | None = Field(None, description="For `vertex`: the Google Cloud project's id.")
    credentials_env: Variable | None = Field(
        None, description="For `vertex`: the variable with a service account's JSON, or its path."
    )
    entra_id: bool | None = Field(
        None, description="For `azure`: sign in with Microsoft Entra ID, in place of a key."
    )
    rpm: LimitValue | None = Field(None, description="Requests per minute, for all its models.")
    tpm: LimitValue | None = Field(None, description="Tokens per minute, for all its models.")
    max_concurrent: LimitValue | None = Field(
        None, description="Concurrent requests, for all its models."
    )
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

    @field_validator("region")
    @classmethod
    def _is_a_region(cls, region: str | None) -> str | None:
        if region is not None and not REGION.fullmatch(region):
            raise ValueError('must be a region\'s code, such as "us-east-1" or "europe-west4"')
        return region

    @field_validator("project")
    @classmethod
    def _is_a_project(cls, project: str | None) -> str | None:
        if project is not None and not PROJECT.fullmatch(project):
            raise ValueError('must be a project\'s id, such as "my-project-123", not its name')
        return project

    @model_validator(mode="after")
    def _has_one_kind_of_credentials(self) -> Self:
        given = ("api_key_env", "aws_profile", "credentials_env", "entra_id")
        if len(kinds := [key for key in given if getattr(self, key)]) > 1:
            raise ValueError(f"has both {kinds[0]} and {kinds[1]}; keep one")
        return self

    @model_validator(mode="after")
    def _sandbox_has_no_address(self) -> Self:
        if self.preset == "sandbox" and self.base_url:
            raise ValueError("the sandbox is scripted and takes no base_url")
        return self

    @property
    def takes_key(self) -> bool:
        """False where it names a cloud's credentials, which take the place of any key."""
        return not (self.aws_profile or self.credentials_env or self.entra_id)

    def preset_name(self, name: str) -> str | None:
        """The preset of this provider, given its name in the settings.

        One that is named after a cloud, and has an address but no key of that cloud, is a proxy.
        """
        is_proxy = self.base_url and not self.model_fields_set & CLOUD_KEYS.keys()
        if name in CLOUD_KEYS["region"] and is_proxy:
            return self.preset
        return self.preset or (name if name in PRESET_NAMES else None)
