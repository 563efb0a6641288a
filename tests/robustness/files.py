"""Any bytes as a settings file or a LiteLLM file: what must hold, and the files to start from.

An input is two unused bytes and the file. One line of JSON stands for the same in YAML or TOML.
"""

import json
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import tomli_w

from atlas_core.errors import SettingsError
from atlas_core.importer import import_litellm
from atlas_core.providers.base_models import with_base_models
from atlas_core.providers.endpoint import resolve
from atlas_core.settings import Settings
from tests.robustness import replies

_KEY = "sk-Zq81LmVx04TnBw73KcYd59Hs"
_LIMITS = {"rpm": 600, "tpm": 90_000}
_DEPLOYMENTS = [
    ("chat", {"model": "azure/chat", "api_base": "https://eu.example.com", "api_key": _KEY}),
    ("chat", {"model": "openai/gpt-5", "api_key": "os.environ/KEY", "weight": 2, **_LIMITS}),
    ("claude", {"model": "bedrock/anthropic.claude-haiku-4-5", "aws_region_name": "eu-west-1"}),
    ("gemini", {"model": "vertex_ai/gemini-2.5-pro", "vertex_project": "shop", "timeout": 30}),
    ("groq/*", {"model": "groq/*", "extra_headers": {"x-team": "shop"}, "temperature": 0.5}),
    ("local", {"model": "ollama/llama3", "litellm_credential_name": "own"}),
]
_LITELLM = {
    "model_list": [
        {"model_name": name, "litellm_params": params, "model_info": {"max_tokens": 4096}}
        for name, params in _DEPLOYMENTS
    ],
    "credential_list": [{"credential_name": "own", "credential_values": {"api_key": _KEY}}],
    "router_settings": {
        "fallbacks": [{"chat": ["claude", "gemini"]}],
        "context_window_fallbacks": [{"claude": ["gemini"]}],
        "model_group_alias": {"gpt": "chat"},
        "num_retries": 2,
        "allowed_fails": 3,
        "cooldown_time": 30,
    },
    "litellm_settings": {"max_budget": 100, "budget_duration": "1d", "request_timeout": 60},
    "general_settings": {"master_key": _KEY, "user_header_name": "x-user"},
}
_ANCHORS = f"""
shared: &shared {{api_key: {_KEY}, rpm: 60, api_version: 2025-04-01}}
model_list:
  - model_name: chat
    litellm_params:
      <<: *shared
      model: azure/chat
      api_base: os.environ/ADDRESS
"""
_SETTINGS = {
    "providers": {
        "eu": {
            "base_url": "https://eu.example.com/v1",
            "api_key_env": "KEY",
            "headers": {"x-team": "shop"},
            "query": {"api-version": "1"},
            "max_concurrent": 40,
            "models": {
                "chat": {"weight": 3, "base_model": "openai/gpt-5", "input_price": 1.0, **_LIMITS}
            },
        },
        "bedrock": {"region": "eu-west-1"},
        "vertex": {"project": "shop", "region": "europe-west4"},
    },
    "pools": {"gpt": {"models": ["eu/chat", "bedrock/chat"]}},
    "chains": {"default": {"models": ["gpt", "vertex/chat"], "retry": {"max_attempts": 3}}},
    "agents": {
        "helper": {"chain": "default", "output": "json", "output_schema": {"type": "object"}}
    },
    "budgets": {"daily": {"per": "user", "period": "day", "usd": 5.0, "timezone": "Europe/Paris"}},
    "gateway": {"user_header": "x-user"},
}
_SEEDS = {
    "litellm_files": [json.dumps(_LITELLM), _ANCHORS],
    "settings_files": [json.dumps(_SETTINGS), tomli_w.dumps(_SETTINGS)],
}
_ENVIRON = {"KEY": "a-test-key", "ADDRESS": "https://us.example.com"}


def check_litellm(data):
    """Settings that can be applied, or a refusal. Neither repeats the key that the file holds."""
    if b"include" in data:  # It could name any file.
        return False
    with tempfile.NamedTemporaryFile() as file:
        file.write(data[2:])
        file.flush()
        try:
            settings, notes = import_litellm(Path(file.name), _ENVIRON)
        except SettingsError as error:
            assert _KEY not in str(error)
            return False
    assert _KEY.encode() not in "".join([*notes, settings.to_toml()]).encode()
    _check_usable(settings)
    return True


def check_settings(data):
    """Settings that can be applied, or a refusal."""
    content = data[2:]
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        content = tomli_w.dumps(json.loads(content)).encode()
    try:
        settings = Settings.from_text(content)
    except SettingsError as error:
        assert str(error).encode()
        return False
    _check_usable(settings)
    return True


def _check_usable(settings):
    assert Settings.from_text(settings.to_toml()) == settings
    assert Settings.from_saved(json.loads(json.dumps(settings.to_dict()))) == settings
    for name, provider in with_base_models(settings).items():
        resolve(name, provider, _ENVIRON, {})


#: Each returns whether the file was accepted.
TARGETS = {"litellm_files": check_litellm, "settings_files": check_settings}


def seeds(target):
    return [b"\0\0" + seed.encode() for seed in _SEEDS[target]]


@cache
def _words():
    """Every name that the importer looks for, and every key of the settings."""
    tables = Settings.model_json_schema()["$defs"].values()
    keys = {*Settings.model_fields, *(key for each in tables for key in each.get("properties", ()))}
    return sorted({*keys, *replies.words_in("importer/*.py")})


def mutated(data, dice):
    """`data` with one JSON value replaced, added or removed."""
    return replies.mutated(data, dice, _words())
