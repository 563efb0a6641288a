"""Each guide's files and commands, run as they are written, with its providers on loopback."""

import json
import os
import re
import subprocess
import sys
import tomllib
from decimal import Decimal
from pathlib import Path

import anthropic
import pytest
import tomli_w

from atlas_core import Usage
from atlas_core.providers.scripted import Fail, Say
from tests.support import manual
from tests.support.app import PATIENCE, eventually
from tests.support.provider import able_model

PROVIDER_KEY = "made-up-provider-key"
PROTOCOLS = {"anthropic": "anthropic", "openai": "openai_responses"}


class Reader:
    """Follows one guide in one shell. `atlas serve` gets a free port in place of the guide's."""

    def __init__(self, page, folder, providers, serve_atlas):
        self.page, self.folder, self.providers = page, folder, providers
        self.env = os.environ | {f"{name.upper()}_API_KEY": PROVIDER_KEY for name in providers}
        self.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), self.env["PATH"]])
        self._serve_atlas, self._server = serve_atlas, None

    def save(self, name, language):
        (self.folder / name).write_text(manual.code(self.page, language)[0], encoding="utf-8")

    def point_settings_at_loopback(self):
        file = self.folder / "atlas.toml"
        settings = tomllib.loads(file.read_text(encoding="utf-8"))
        for name, table in settings["providers"].items():
            table["base_url"] = self.providers[name].base_url
        file.write_text(tomli_w.dumps(settings), encoding="utf-8")

    def run(self, block, *, without=None):
        """Run the page's shell block of that index, keep its variables, and return its output."""
        lines = [
            line for line in manual.code(self.page, "sh")[block].splitlines() if line != without
        ]
        serves = lines[-1].startswith("atlas serve")
        script = "\n".join(lines[:-1] if serves else lines)
        script = re.sub(r"http://127\.0\.0\.1:\d+", lambda _: self._server.url, script)
        keep = "python -c 'import json, os; print(json.dumps(dict(os.environ)))' > variables"
        done = subprocess.run(
            ["bash", "-ec", f"{script}\n{keep}"],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        self.env = json.loads((self.folder / "variables").read_text(encoding="utf-8"))
        if serves:
            self.serve()
        return done.stdout

    def serve(self):
        self._server = self._serve_atlas(env=self.env)


def checks_the_key(request):
    return able_model(request) if request.key == PROVIDER_KEY else Fail("auth")


@pytest.fixture
def follow(tmp_path, serve_provider, serve_atlas, programs):
    programs.find("bash")
    programs.find("curl")
    providers = {
        name: serve_provider(checks_the_key, protocol=protocol)
        for name, protocol in PROTOCOLS.items()
    }
    return lambda page, providers=providers: Reader(page, tmp_path, providers, serve_atlas)


def test_the_first_request_to_the_gateway_needs_no_provider(follow):
    reader = follow("gateway.md", providers={})
    reader.serve()
    assert json.loads(reader.run(0))["model"] == "sandbox/primary"


def test_surviving_an_outage(follow):
    reader = follow("surviving-an-outage.md")
    reader.save("atlas.toml", "toml")
    reader.save("hello.py", "python")
    reader.point_settings_at_loopback()

    reader.run(0)
    assert reader.run(1) == manual.code(reader.page, "text")[0]
    assert reader.run(1, without="ANTHROPIC_API_KEY=wrong-key python hello.py").startswith("anth")

    sent = [provider.count for provider in reader.providers.values()]
    reader.run(2)
    assert [provider.count for provider in reader.providers.values()] == sent


def test_moving_from_litellm(follow):
    reader = follow("moving-from-litellm.md")
    reader.env["LITELLM_MASTER_KEY"] = "sk-u7Kq2_Zr9LmX4vTb1NcW8e"
    reader.save("config.yaml", "yaml")
    reader.run(0)
    reader.point_settings_at_loopback()
    reader.run(1)

    assert json.loads(reader.run(2))["model"] == "openai/gpt-6-luna"
    reader.providers["openai"].script(Fail("overloaded"))
    assert json.loads(reader.run(2))["model"] == "anthropic/claude-sonnet-5-6"


def test_putting_a_coding_agent_behind_atlas(follow):
    """tests/gateway/test_codex.py runs the real Codex CLI with the guide's other file."""
    reader = follow("coding-agents.md")
    reader.save("atlas.toml", "toml")
    reader.point_settings_at_loopback()
    reader.run(0)
    reader.run(1, without="claude")

    def answered_by(variable):
        url, token = reader.env["ANTHROPIC_BASE_URL"], reader.env["ANTHROPIC_AUTH_TOKEN"]
        hello = [{"role": "user", "content": "Hello"}]
        with (
            anthropic.Anthropic(base_url=url, auth_token=token) as client,
            client.messages.stream(
                model=reader.env[variable], max_tokens=64_000, messages=hello
            ) as stream,
        ):
            return stream.get_final_message().model

    assert answered_by("ANTHROPIC_MODEL") == "anthropic/claude-sonnet-5-6"
    assert answered_by("ANTHROPIC_DEFAULT_HAIKU_MODEL") == "openai/gpt-6-luna"
    reader.providers["anthropic"].script(Fail("overloaded"))
    assert answered_by("ANTHROPIC_DEFAULT_OPUS_MODEL") == "openai/gpt-6-sol"


def test_capping_spend(follow):
    reader = follow("capping-spend.md")
    reader.save("atlas.toml", "toml")
    reader.point_settings_at_loopback()
    reader.run(0)

    def header(name):
        return re.search(rf"(?m)^x-atlas-{name}: (.+)$", reader.run(1))[1]

    assert header("model") == "anthropic/claude-sonnet-5-6"
    reader.providers["anthropic"].script(Say("Hi", usage=Usage(input_tokens=5_000_000)))
    assert 5 < Decimal(header("cost")) < 500
    assert header("model") == "openai/gpt-6-luna"

    reader.providers["openai"].script(Say("Hi", usage=Usage(output_tokens=2_000_000_000)))
    assert Decimal(header("cost")) > 500
    refusal = reader.run(1)
    assert refusal.startswith("HTTP/1.1 429") and '"budget_exceeded"' in refusal
    eventually(lambda: ",ana," in reader.run(2))
