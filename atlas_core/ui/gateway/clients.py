"""What to copy into each kind of client, so that it calls the gateway."""

import json
import shlex
from typing import NamedTuple

_HELLO = '[{"role": "user", "content": "Hello"}]'


class Snippet(NamedTuple):
    """One client's code, and what to know beside it."""

    language: str
    code: str
    #: In Markdown.
    note: str = ""


def snippets_for(origin: str, target: str, key: str | None = None) -> dict[str, Snippet]:
    """By the client's name. `origin` has no /v1. With no `key`, they read `ATLAS_API_KEY`."""
    python, shell = _python(origin, target, key), _shell(origin, target, key)
    return {"curl": shell.pop("curl"), **python, **shell}


def _quoted(value: object) -> str:
    """Valid as JSON and, for a string, in Python and TOML too."""
    return json.dumps(value, ensure_ascii=False)


def _python(origin: str, target: str, key: str | None) -> dict[str, Snippet]:
    model, secret = _quoted(target), _quoted(key) if key else 'os.environ["ATLAS_API_KEY"]'

    def snippet(package: str, code: str) -> Snippet:
        return Snippet(
            "python", code if key else f"import os\n\n{code}", f"`pip install {package}`"
        )

    def connection(path: str = "/v1") -> str:
        return f"\n    base_url={_quoted(origin + path)},\n    api_key={secret},\n"

    return {
        "OpenAI": snippet(
            "openai",
            f"""from openai import OpenAI

client = OpenAI({connection()})
reply = client.chat.completions.create(
    model={model},
    messages={_HELLO},
)
print(reply.choices[0].message.content)""",
        ),
        "Anthropic": snippet(
            "anthropic",
            f"""from anthropic import Anthropic

client = Anthropic({connection("")})
reply = client.messages.create(
    model={model},
    max_tokens=4096,
    messages={_HELLO},
)
print("".join(block.text for block in reply.content if block.type == "text"))""",
        ),
        "Agents SDK": snippet(
            "openai-agents",
            f"""from agents import Agent, OpenAIResponsesModel, Runner, set_tracing_disabled
from openai import AsyncOpenAI

set_tracing_disabled(True)  # Its traces would go to OpenAI.
client = AsyncOpenAI({connection()})
agent = Agent("assistant", model=OpenAIResponsesModel({model}, client))
print(Runner.run_sync(agent, "Hello").final_output)""",
        ),
        "pydantic-ai": snippet(
            '"pydantic-ai-slim[openai]"',
            f"""from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

provider = OpenAIProvider({connection()})
agent = Agent(OpenAIResponsesModel({model}, provider=provider))
print(agent.run_sync("Hello").output)""",
        ),
        "LangChain": snippet(
            "langchain-openai",
            f"""from langchain_openai import ChatOpenAI

model = ChatOpenAI({connection()}    model={model},
)
print(model.invoke("Hello").text)""",
        ),
    }


def _shell(origin: str, target: str, key: str | None) -> dict[str, Snippet]:
    address, model, secret = f"{origin}/v1", shlex.quote(target), key or "$ATLAS_API_KEY"
    body = {"model": target, "messages": json.loads(_HELLO)}
    provider = {"name": "Atlas", "base_url": address, "env_key": "ATLAS_API_KEY"}
    tiers = ("OPUS", "SONNET", "HAIKU")
    return {
        "curl": _command(
            f"curl {shlex.quote(f'{address}/chat/completions')}",
            f'-H "Authorization: Bearer {secret}"',
            '-H "Content-Type: application/json"',
            f"-d {shlex.quote(_quoted(body))}",
        ),
        "Codex CLI": _command(
            f"ATLAS_API_KEY={key} codex" if key else "codex",
            f"-c {shlex.quote(f'model={_quoted(target)}')}",
            "-c model_provider=atlas",
            *(f"-c {shlex.quote(f'model_providers.atlas.{k}={v}')}" for k, v in provider.items()),
            "-c model_providers.atlas.wire_api=responses",
            note="To keep these settings, put them in `~/.codex/config.toml`.",
        ),
        "Claude Code": _command(
            f"ANTHROPIC_BASE_URL={shlex.quote(origin)}",
            f'ANTHROPIC_AUTH_TOKEN="{secret}"',
            f"ANTHROPIC_MODEL={model}",
            *(f"ANTHROPIC_DEFAULT_{tier}_MODEL={model}" for tier in tiers),
            "claude",
            note="Its small tasks go to the Haiku setting, so a cheap chain fits there.",
        ),
        "Open WebUI": _command(
            f"OPENAI_API_BASE_URL={shlex.quote(address)}",
            f'OPENAI_API_KEY="{secret}"',
            "ENABLE_FORWARD_USER_INFO_HEADERS=true",
            "open-webui serve",
            note="If it has run before, add the URL and key as a connection in its admin "
            "settings. It lists the key's chains and agents as models. For a budget for each "
            'person, set `user_header = "X-OpenWebUI-User-Email"` under `[gateway]`.',
        ),
    }


def _command(*lines: str, note: str = "") -> Snippet:
    return Snippet("bash", " \\\n  ".join(lines), note)
