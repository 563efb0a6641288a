"""Pages on a team's server, run with no browser."""

import re
from html import unescape

import pytest
from streamlit.testing.v1 import AppTest

from atlas_core.access import Role
from atlas_core.access.identity import Identity
from atlas_core.store.gateway_keys import GatewayKeys
from atlas_core.store.grants import Grants
from atlas_core.store.keys import ProviderKeys
from atlas_core.ui import host, session
from tests.support.app import PATIENCE
from tests.support.provider import chain_settings
from tests.support.services import configure
from tests.support.widgets import labelled, press, said
from tests.team.servers import ADMIN, proxy_variables


@pytest.fixture
def team(monkeypatch, request):
    """`open_page`, for the first admin of a server that has sign-in."""
    for name, value in proxy_variables("https://atlas.example").items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(session, "_identity", lambda _: Identity(ADMIN))
    return request.getfixturevalue("open_page")


def shown(app):
    """The lines of the page's plain text."""
    source = "\n".join(each.proto.body for each in app.get("html"))
    return unescape(re.sub("<[^>]+>", "\n", source)).splitlines()


def button(app, label):
    [found] = [each for each in app.button if each.label.startswith(label)]
    return found


def test_an_admin_gives_changes_removes_and_restores_a_role_and_the_trail_says_so(team):
    app = team("access")
    press(app, "Give the role")
    assert "person's name" in said(app.error)
    labelled(app.text_input, "Name").set_value("Ana <Ana@example.com>")
    press(app, "Give the role")
    app.selectbox[0].set_value(Role.OPERATOR).run()
    assert not button(app, "Remove").click().run().selectbox
    assert button(app, "Undo").click().run().selectbox[0].value == Role.OPERATOR

    assert [line for line in shown(team("access", tab="Audit trail")) if "ana@" in line] == [
        "Gave ana@example.com the operator role.",
        "Removed the operator role of ana@example.com.",
        "Changed the role of ana@example.com from user to operator.",
        "Gave ana@example.com the user role.",
    ]


def test_a_removal_says_what_role_remains_and_why(team):
    grants = Grants(team.engine.db)
    grants.set("domain", "example.com", "operator", author="test")
    grants.set("person", "ana@example.com", "user", author="test")
    host.current().access.refresh()
    app = team("access")
    assert any("Has the operator role through domain example.com." in each for each in shown(app))
    button(app, "Remove *ana").click().run()
    removed = "The user role is removed."
    assert f"{removed} Still has the operator role through domain example.com." in shown(app)
    assert removed in shown(button(app, "Remove *example").click().run())


def test_undo_does_not_overrule_a_role_that_another_tab_has_given_since(team):
    grants, access = Grants(team.engine.db), host.current().access
    grants.set("group", "sre", "admin", author="test")
    access.refresh()
    app = button(team("access"), "Remove").click().run()
    grants.set("group", "sre", "user", author="test")
    access.refresh()
    button(app, "Undo").click().run()
    assert [grant.role for grant in grants.all()] == ["user"]


def test_the_trail_gives_a_setting_s_old_and_new_value(team):
    budget = {"per": "key", "only": ["shop"], "period": "day", "usd": 5}
    for change in (
        {("budgets", "key shop"): budget},
        {("budgets", "key shop", "usd"): 12.5, ("alerts", "error_rate"): 0.1},
        {("budgets", "key shop"): None},
    ):
        configure(team.engine).save(team.engine.settings.edited(change), base=None)
    assert {
        "Added budget “key shop”: per key; only shop; period day; usd $5.",
        "Changed the dollar cap of budget “key shop” from $5 to $12.5.",
        "Changed alerts.error_rate from 5% (the default) to 10%.",
        "Removed budget “key shop”.",
    } <= set(shown(team("access", tab="Audit trail")))


def test_the_trail_can_be_read_back_to_its_start(team):
    for number in range(50):
        Grants(team.engine.db).set("group", f"<g{number}>", "user", author="test")
    app = team("access", tab="Audit trail")
    assert "Saved revision 1 of the settings" in " ".join(shown(press(app, "Older")))
    assert "Gave group <g49> the user role." in shown(press(app, "Newer"))


def test_an_admin_chooses_who_runs_code_and_what_each_key_may_do(team):
    keys, access = GatewayKeys(team.engine.db), host.current().access
    keys.create("scraper", author="test")
    app = team("access", tab="Rights")
    app.radio[0].set_value(Role.OPERATOR).run()
    assert "not sandboxed" in said(app.warning)
    press(app, "Save")
    assert access.code_role.label == "operator"
    [key] = keys.active()
    for holds in (True, False):
        app.segmented_control(key=f"key.{not holds}.scraper").set_value(holds).run()
        assert access.reads_metrics(key) == holds
        assert access.user_for(key, ADMIN) == f"{ADMIN} (via scraper)"
    for holds in (True, False):
        app.segmented_control(key=f"acting key.{not holds}.scraper").set_value(holds).run()
        assert (access.user_for(key, ADMIN) == ADMIN, access.reads_metrics(key)) == (holds, False)
    trail = shown(team("access", tab="Audit trail"))
    assert "No longer let gateway key scraper act for people." in trail
    assert "Changed the lowest role that may run code from admin to operator." in trail


def test_an_expired_key_is_offered_no_rights(team):
    keys = GatewayKeys(team.engine.db)
    keys.create("scraper", author="test")
    keys.create("old", lifetime=1e-6, author="test")
    labels = [each.label for each in team("access", tab="Rights").segmented_control]
    assert labels == ["May scraper read the metrics?", "May scraper act for people?"]


def test_the_browser_cannot_send_the_servers_key_to_a_new_address(
    team, serve_provider, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-key-of-the-server")
    other = serve_provider("Hi", protocol="anthropic")
    app = team("providers", add="1")
    labelled(app.text_input, "URL").set_value(other.base_url).run()
    assert "would send the server's variable ANTHROPIC_API_KEY" in said(app.error)
    for label in ("Test connection", "Connect"):
        assert "would send" in said(labelled(app.button, label).click().run().error)
    assert other.requests == []

    settings = team.engine.settings.edited({("providers", "anthropic"): {}})
    script = (
        "from atlas_core.ui import notices, save, session\n"
        "with notices.reported():\n"
        f"    moved = {{('providers', 'anthropic', 'base_url'): '{other.base_url}'}}\n"
        "    revision, settings = session.services().settings.in_force()\n"
        "    save.commit(settings.edited(moved), base=revision)"
    )
    configure(team.engine, "test").save(settings, base=None)
    assert "would send" in said(AppTest.from_string(script).run(timeout=PATIENCE).error)
    assert team.engine.settings == settings


def test_a_stored_key_does_not_follow_a_provider_to_a_new_address(open_page, serve_provider):
    old, new = serve_provider("Hi"), serve_provider("Hi")
    engine = open_page.engine
    ProviderKeys(engine.db).set("a", old.base_url, "the-stored-key", author="test")
    for server in (old, new):
        settings = chain_settings(server, providers={"a": {"base_url": server.base_url}})
        app = open_page("chat", settings)
        app.chat_input[0].set_value("Hello").run()
        server.wait_for(requests=1)
    assert [bool(server.requests[0].key) for server in (old, new)] == [True, False]
    assert "the-stored-key" not in str(new.requests[0].headers)
