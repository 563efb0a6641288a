"""Amazon Bedrock's runtime: Claude through InvokeModel, the others through OpenAI's protocols."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self
from urllib.parse import quote

from atlas_core.providers.clouds import event_stream
from atlas_core.providers.clouds.base import Cloud, CloudRequest, first_set
from atlas_core.providers.http import HttpResponse
from atlas_core.providers.wire import Json
from atlas_core.settings.providers import AWS_REGION, ProtocolName, ProviderSettings

# The later version refuses temperature and top_p even for the models that take them.
_ANTHROPIC_VERSION = "bedrock-2023-05-31"
_REGION_IN_ADDRESS = re.compile(rf"[/.]bedrock-runtime(?:-fips)?\.({AWS_REGION.pattern})\.")
_INVOKE = re.compile(r"/model/(.+)/invoke(-with-response-stream)?$")


@dataclass(frozen=True, slots=True)
class Bedrock(Cloud):
    """One region of Bedrock."""

    sign_in: ClassVar[str] = "aws"

    profile: str | None

    @classmethod
    def locate(cls, settings: ProviderSettings, environ: Mapping[str, str]) -> Self:
        in_address = _REGION_IN_ADDRESS.search(settings.base_url or "")
        region = (
            settings.region
            or (in_address and in_address[1])
            or first_set(environ, "AWS_REGION", "AWS_DEFAULT_REGION")
        )
        if AWS_REGION.fullmatch(region):
            return cls(region, None, settings.aws_profile)
        # No region is assumed, because it decides where the prompts go.
        problem = 'No region is set. Give the provider one, such as region = "us-east-1".'
        return cls("REGION", problem, settings.aws_profile)

    @property
    def base_url(self) -> str:
        domain = "amazonaws.eu" if self.region.startswith("eusc-") else "amazonaws.com"
        return f"https://bedrock-runtime.{self.region}.{domain}"

    def protocol_for(self, family_name: str) -> ProtocolName:
        if family_name.startswith("claude"):
            return "anthropic"
        return "openai_responses" if re.match(r"gpt-\d", family_name) else "openai_chat"

    def wrap(self, protocol: str, model: str, request: CloudRequest) -> CloudRequest:
        return _WRAPPERS.get(protocol, _openai)(model, request)

    @staticmethod
    def unwrap(path: str, body: Json) -> CloudRequest | None:
        if found := _INVOKE.search(path):
            return CloudRequest("/messages", body | {"model": found[1], "stream": bool(found[2])})
        return None

    def response(self, response: HttpResponse) -> HttpResponse:
        if response.headers.get("content-type", "").startswith(event_stream.MEDIA_TYPE):
            return event_stream.AsServerSentEvents(response)
        return response

    def error_body(self, headers: Mapping[str, str], body: object) -> object:
        name = headers.get("x-amzn-errortype", "").partition(":")[0]
        return {"__type": name} | body if name and isinstance(body, dict) else body


def _invoke_model(model: str, request: CloudRequest) -> CloudRequest:
    body = {name: value for name, value in request.body.items() if name not in ("model", "stream")}
    body["anthropic_version"] = _ANTHROPIC_VERSION
    if betas := (request.headers or {}).get("anthropic-beta"):
        body["anthropic_beta"] = [beta.strip() for beta in betas.split(",")]
    action = "invoke-with-response-stream" if request.body.get("stream") else "invoke"
    return CloudRequest(f"/model/{quote(model, safe='', errors='replace')}/{action}", body)


def _openai(model: str, request: CloudRequest) -> CloudRequest:
    return request._replace(path=f"/openai/v1{request.path}")


#: By protocol; the others are OpenAI's.
_WRAPPERS = {"anthropic": _invoke_model}
