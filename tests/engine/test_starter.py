from atlas_core import Atlas
from atlas_core.engine.starter import starter_settings


def test_with_no_key_the_first_start_answers_from_the_sandbox():
    with Atlas() as atlas:
        reply = atlas.text("default", "Hello")
    assert (reply.model, reply.cost) == ("sandbox/primary", 0)
    assert "scripted" in reply.text.lower()
    assert reply.attempts[0].scope.traffic == "sandbox"


def test_the_first_chain_is_made_of_the_keys_found_in_order_and_no_sandbox():
    names = ["GROQ", "DEEPSEEK", "GEMINI", "OPENAI", "ANTHROPIC"]
    environ = {f"{name}_API_KEY": "made-up" for name in names} | {"XAI_API_KEY": " "}
    models = starter_settings(environ).chains["default"].models
    providers = [model.partition("/")[0] for model in models]
    assert providers == ["anthropic", "openai", "google", "deepseek", "groq"]
