from contextlib import closing

import pytest
from playwright.sync_api import expect

from atlas_core.engine import Engine
from atlas_core.errors import SettingsError
from atlas_core.services.base import local_admin
from atlas_core.services.gateway_keys import GatewayKeyService
from atlas_core.services.settings import SettingsService
from atlas_core.services.settings_file import SettingsFileFollower
from tests.support.app import eventually, run_atlas, save_settings
from tests.support.browser import settle


def text(attempts):
    return f'[chains.default]\nmodels = ["sandbox/primary"]\n[retry]\nmax_attempts = {attempts}\n'


@pytest.fixture
def file(tmp_path):
    (tmp_path / "atlas.toml").write_text(text(2))
    return tmp_path / "atlas.toml"


@pytest.fixture
def engine(home, file, monkeypatch):
    monkeypatch.setenv("ATLAS_CONFIG", str(file))
    with closing(Engine()) as engine, closing(SettingsFileFollower(engine, file)):
        yield engine


@pytest.fixture
def service(engine):
    return SettingsService(engine, local_admin("ana"))


def test_a_change_is_taken_up_and_a_second_replica_adds_no_revision(engine, file, service):
    GatewayKeyService(engine, local_admin("ana")).create("a", budget={"usd": 1, "period": "day"})
    with closing(Engine()) as other, closing(SettingsFileFollower(other, file)):
        assert service.file_problem() is None
        file.write_text(text(3))
        eventually(lambda: {e.settings.retry.max_attempts for e in (engine, other)} == {3})

    notes = [revision.note for revision in service.recent(9)]
    assert notes == ["Follow atlas.toml", "Budget of key a", "Follow atlas.toml", "First start"]
    assert list(engine.settings.budgets) == ["key a"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(text("'x'"), "should be a whole number"), ("", "holds no settings"), (None, "Cannot read")],
)
def test_a_broken_edit_keeps_the_last_good_settings(engine, file, service, caplog, content, cause):
    file.unlink() if content is None else file.write_text(content)

    eventually(lambda: cause in caplog.text)
    assert cause in service.file_problem()
    assert engine.settings.retry.max_attempts == 2
    file.write_text(text(4))
    eventually(lambda: engine.settings.retry.max_attempts == 4)
    assert service.file_problem() is None


def test_the_service_saves_no_edit_and_tells_of_one_from_elsewhere(engine, service):
    edited = engine.settings.edited({("retry", "max_attempts"): 9})
    with pytest.raises(SettingsError, match="read-only"):
        service.save(edited, base=None)
    assert engine.revision == 2

    save_settings(edited)
    assert "retry.max_attempts" in service.file_problem()


def test_no_server_starts_on_a_wrong_file(home, file):
    file.write_text(text(0))
    done = run_atlas("serve", "--gateway-only", "--port", 0, "--config", file)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("retry.max_attempts: ")


def test_the_pages_show_the_files_settings_read_only(serve_atlas, file, page):
    server = serve_atlas(None, "--config", file.name)
    page.goto(f"{server.url}/chains")
    expect(page.get_by_text("read-only here")).to_be_visible()
    page.get_by_text("All settings").click()
    attempts = page.get_by_role("spinbutton", name="Max attempts")
    expect(attempts).to_have_value("2")
    expect(attempts).to_be_disabled()
    settle(page)
    expect(page.get_by_role("button", name="Remove")).to_be_disabled()
    expect(page.get_by_role("button", name="Delete")).to_have_count(0)

    file.write_text("[retry")
    eventually(lambda: "the last good settings stay" in server.output)
    page.reload()
    expect(page.get_by_text("not valid TOML")).to_be_visible()
    page.get_by_text("All settings").click()
    expect(attempts).to_have_value("2")
    settle(page)
