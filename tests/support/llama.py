"""A real llama.cpp server with a small model, on loopback."""

import re
import subprocess
import time

import httpx
import pytest

LLAMA_PROTOCOLS = ("openai_chat", "openai_responses", "anthropic")


class LlamaServer:
    """Serves the model "smol", with a context of 512 tokens, to callers who have `key`."""

    key = "llama-test-key"

    def __init__(self, programs, folder):
        program = programs.find(variable="ATLAS_TEST_LLAMA_SERVER")
        model = programs.find(variable="ATLAS_TEST_LLAMA_MODEL")
        self._log = folder / "llama.log"
        options = "--alias smol --offline --host 127.0.0.1 --port 0 -c 512 -np 1 -t 1"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [program, "-m", model, "--api-key", self.key, *options.split()],
                stdout=log,
                stderr=log,
            )
        try:
            self.base_url = self._wait_until_ready() + "/v1"
        except BaseException:
            self.kill()
            raise

    def table(self, protocol="openai_chat"):
        """This server as a provider in the settings, whose key is in LLAMA_API_KEY."""
        return {
            "preset": "llamacpp",
            "protocol": protocol,
            "base_url": self.base_url,
            "api_key_env": "LLAMA_API_KEY",
        }

    def kill(self):
        self._process.kill()
        self._process.wait()

    def _wait_until_ready(self):
        deadline = time.monotonic() + 180
        while self._process.poll() is None and time.monotonic() < deadline:
            found = re.search(
                r"listening on (http://127\.0\.0\.1:\d+)", self._log.read_text("latin-1")
            )
            if found and httpx.get(f"{found[1]}/health", trust_env=False, timeout=60).is_success:
                return found[1]
            time.sleep(0.05)
        raise RuntimeError(f"llama.cpp did not start:\n{self._log.read_text('latin-1')[-2000:]}")


@pytest.fixture(scope="session")
def _shared_llama(programs, tmp_path_factory):
    server = LlamaServer(programs, tmp_path_factory.mktemp("llama"))
    yield server
    server.kill()


@pytest.fixture
def llama(_shared_llama, home, monkeypatch):
    """A server that tests share, with its key in the environment."""
    monkeypatch.setenv("LLAMA_API_KEY", LlamaServer.key)
    return _shared_llama


@pytest.fixture
def own_llama(programs, tmp_path, home, monkeypatch):
    """A server that the test may kill."""
    monkeypatch.setenv("LLAMA_API_KEY", LlamaServer.key)
    server = LlamaServer(programs, tmp_path)
    yield server
    server.kill()
