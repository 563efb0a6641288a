import pytest

from atlas_core import Settings
from atlas_core.common import limits
from atlas_core.errors import SettingsError
from atlas_core.settings import difference

FILE = '''
[providers.openai]

[providers.lab]
base_url = "http://models.invalid/v1/"

[providers.lab.models."smol-1.5"]
input_price = 0

[chains.default]
models = ["openai/gpt", "lab/org/smol-1.5"]

[chains.default.retry]
max_attempts = 2

[agents.assistant]
instructions = """
Be brief.
Be kind."""
'''


def refusal(text):
    with pytest.raises(SettingsError) as caught:
        Settings.from_text(text)
    return caught.value.user_message


@pytest.mark.parametrize(
    "saved",
    [*(FILE.replace("\n", end).encode() for end in ("\r\n", "\r")), FILE.encode("utf-8-sig")],
)
def test_a_file_as_another_system_saves_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / "atlas.toml").write_bytes(saved)
    assert Settings.from_toml(tmp_path / "atlas.toml") == Settings.from_text(FILE)


def test_an_export_holds_what_was_given_and_no_default():
    settings = Settings.from_text(FILE)
    again = Settings.from_text(settings.to_toml())
    assert again.to_dict() == settings.to_dict()
    assert again.to_dict()["chains"]["default"]["retry"] == {"max_attempts": 2}
    assert again.providers["lab"].base_url == "http://models.invalid/v1"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[retry]\nmax_atempts = 3", "retry.max_atempts: unknown key; did you mean max_attempts?"),
        ("[retry]\nmax_attempts = 0", "retry.max_attempts: should be greater than or equal to 1"),
        ("[retry]\nmax_attempts = true", "retry.max_attempts: should be a whole number"),
        ('[timeouts]\nidle = "30s"', "timeouts.idle: should be a number"),
        ("[timeouts]\nidle = nan", "timeouts.idle: should be a finite number"),
        ("[breaker]\nfailure_rate = 50", "breaker.failure_rate: should be less than or equal to 1"),
        ("[chains.x]\nmodels = []", "chains.x.models: should not be empty"),
        ('[chains.x]\nmodels = ["gpt"]', 'is not of the form "provider/model"'),
        ('[chains.x]\nmodels = ["ghost/m"]', "chains.x.models: there is no provider named 'ghost'"),
        ('[chains.x]\nmodels = ["sandbox/a", "sandbox/a"]', "listed twice"),
        (
            '[providers.openai]\n[chains.x]\nmodels = ["openai/m", "sandbox/backup"]',
            "never a real model's fallback",
        ),
        ("[providers.mine]", "providers.mine: needs a base_url"),
        ("[providers.azure]", "providers.azure.base_url: needs"),
        ('[providers.x]\nbase_url = "localhost:8080"', "providers.x.base_url: must be a URL"),
        ('[providers.x]\nbase_url = "http://h/v1/chat/completions"', "must end at the version"),
        ("[providers.openai.models.gpt-5.6]\ninput_price = 1", 'in quotes: "gpt-5.6"'),
        ('[agents.x]\nchain = "gone"', "agents.x.chain: there is no chain named 'gone'"),
        ("[retry\n", "line 1"),
        ("[retry]\r\njitter =\u00a01", "U+00A0 (no-break space)"),
        ("[agents.a]\nchain = \u201cx\u201d", "left double quotation mark"),
        ("```toml\n[retry]\n```", "Remove the code fence"),
        (FILE.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_key_and_cause(text, said):
    assert said in refusal(text)


@pytest.mark.parametrize(
    "line",
    [
        'api_key = "hunter2hunter2"',
        'api_key_env = "sk-hunter2hunter2"',
        'api_key_env = "gsk_ABChunter2hunter2ABCDEFG"',
        'base_url = "https://me:hunter2hunter2@models.invalid/v1"',
        'base_url = "https://models.invalid/v1?key=hunter2hunter2"',
    ],
)
def test_a_key_in_the_settings_is_refused_and_not_repeated(line):
    message = refusal(f"[providers.openai]\n{line}")
    assert f"providers.openai.{line.split()[0]}" in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("#" * (limits.SETTINGS_BYTES + 1), "over the limit"),
        ("a = " + "[" * 100_000 + "]" * 100_000, "nests more than"),
        ("a." * 400_000 + "a = 1", "nests more than"),
        ("[" + "a." * 400_000 + "a]", "nests more than"),
    ],
    ids=["size", "arrays", "dotted key", "dotted table"],
)
def test_a_file_past_a_limit_is_refused(text, said):
    assert said in refusal(text)


def test_a_missing_file_is_a_settings_error(tmp_path):
    with pytest.raises(SettingsError, match="No such file"):
        Settings.from_toml(tmp_path / "absent.toml")


def test_an_edit_is_validated_and_shows_as_its_difference():
    before = Settings.from_text(FILE)
    after = before.edited({("retry", "jitter"): 0.5, ("chains", "default", "retry"): None})
    assert [(change.key, change.before, change.after) for change in difference(before, after)] == [
        ("chains.default.retry.max_attempts", 2, None),
        ("retry.jitter", None, 0.5),
    ]
    assert [change.default for change in difference(before, after)] == [5, 1.0]
    with pytest.raises(SettingsError, match="no provider named 'lab'"):
        before.edited({("providers", "lab"): None})
