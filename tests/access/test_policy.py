import time

import pytest

from atlas_core.access import Role, Viewer
from atlas_core.access.identity import SIGN_IN_SECONDS, Identity
from atlas_core.access.policy import Access
from atlas_core.access.sign_in import sign_in_from
from atlas_core.errors import AccessDeniedError, SettingsError
from atlas_core.store import audit
from atlas_core.store.gateway_keys import GatewayKeys
from tests.team.servers import ADMIN, proxy_variables

SIGN_IN = sign_in_from(proxy_variables("https://atlas.example"))
FIRST = Viewer(ADMIN, Role.ADMIN, identity=Identity(ADMIN))
ANA = Identity("ana@example.com", frozenset({"sre"}))


@pytest.fixture
def access(database):
    return Access(database, SIGN_IN)


def test_the_highest_grant_counts_and_signing_in_grants_nothing(access):
    held = [access.role_of(ANA)]
    access.grant(FIRST, "domain", "example.com", Role.USER)
    held.append(access.role_of(ANA))
    access.grant(FIRST, "group", "sre", Role.OPERATOR)
    access.grant(FIRST, "person", ANA.name, Role.USER)
    held.append(access.role_of(ANA))
    access.remove(FIRST, "group", "sre")
    access.remove(FIRST, "domain", "example.com")
    assert [*held, access.role_of(ANA)] == [Role.NONE, Role.USER, Role.OPERATOR, Role.USER]


def test_a_grant_reaches_no_lookalike(access):
    access.grant(FIRST, "domain", "example.com", Role.USER)
    access.grant(FIRST, "group", "sre", Role.USER)
    names = ["a@sub.example.com", "a@notexample.com", "id:a@example.com", "example.com", "sre"]
    assert {access.role_of(Identity(name)) for name in names} == {Role.NONE}


def test_the_first_admin_cannot_be_removed_or_lowered(access):
    access.grant(FIRST, "person", ADMIN, Role.USER)
    assert access.role_of(FIRST.identity) == Role.ADMIN
    access.remove(FIRST, "person", ADMIN)
    assert access.role_of(FIRST.identity) == Role.ADMIN


def test_an_old_sign_in_holds_no_role(access):
    claims = {"sub": "1", "email": ADMIN, "email_verified": True}
    roles = [
        access.role_of(Identity.from_claims(claims | {"iat": time.time() - age}, "groups"))
        for age in (SIGN_IN_SECONDS - 600, SIGN_IN_SECONDS + 1)
    ]
    assert roles == [Role.ADMIN, Role.NONE]


def test_a_sign_out_holds_at_once_and_reaches_other_processes(access, database):
    sessions = [Identity(ADMIN, expires=time.time() + 600, session=name) for name in "ab"]
    other = Access(database, SIGN_IN)
    access.sessions.end(sessions[0])
    assert [access.role_of(each) for each in sessions] == [Role.NONE, Role.ADMIN]
    access.refresh()
    other.refresh()
    assert [other.role_of(each) for each in sessions] == [Role.NONE, Role.ADMIN]


def test_the_name_of_someone_who_signed_in_reaches_other_processes(access, database):
    other = Access(database, SIGN_IN)
    access.sessions.note("ana")
    assert (access.sessions.knows("ana"), other.sessions.knows("ana")) == (True, False)
    access.refresh()
    other.refresh()
    assert (other.sessions.knows("ana"), other.sessions.knows("bo")) == (True, False)


def test_an_admin_who_was_removed_elsewhere_can_change_nothing(access, database):
    access.grant(FIRST, "person", ANA.name, Role.ADMIN)
    ana = access.current(Viewer(ANA.name, Role.NONE, identity=ANA))
    assert ana.role == Role.ADMIN
    Access(database, SIGN_IN).remove(FIRST, "person", ANA.name)
    with pytest.raises(AccessDeniedError):
        access.grant(ana, "person", ANA.name, Role.ADMIN)
    with pytest.raises(AccessDeniedError):
        access.remove(ana, "group", "sre")


def test_every_change_is_audited_once(access, database):
    access.grant(FIRST, "group", "sre", Role.USER)
    access.grant(FIRST, "group", "sre", Role.OPERATOR)
    access.grant(FIRST, "group", "sre", Role.OPERATOR)
    access.remove(FIRST, "group", "sre")
    access.remove(FIRST, "group", "sre")
    access.let_run_code(FIRST, Role.OPERATOR)
    assert [(e.author, e.action, e.subject, e.detail) for e in audit.entries(database)[::-1]] == [
        (ADMIN, "role.grant", "group sre", "user"),
        (ADMIN, "role.grant", "group sre", "operator, was user"),
        (ADMIN, "role.remove", "group sre", "was operator"),
        (ADMIN, "role.grant", "right run code", "operator"),
    ]


def test_only_admins_run_code_until_one_lets_another_role(access):
    access.grant(FIRST, "group", "sre", Role.OPERATOR)
    ana = Viewer(ANA.name, Role.NONE, identity=ANA)
    assert (access.current(FIRST).runs_code, access.current(ana).runs_code) == (True, False)
    access.let_run_code(FIRST, Role.OPERATOR)
    assert access.current(ana).runs_code


def test_an_admin_cannot_take_away_their_own_last_admin_role(access):
    ana = Viewer(ANA.name, Role.ADMIN, identity=ANA)
    access.grant(FIRST, "group", "sre", Role.ADMIN)
    access.grant(FIRST, "person", ANA.name, Role.ADMIN)
    access.remove(ana, "person", ANA.name)
    with pytest.raises(SettingsError, match="your own admin role"):
        access.remove(ana, "group", "sre")
    with pytest.raises(SettingsError, match="your own admin role"):
        access.grant(ana, "group", "sre", Role.USER)
    assert access.role_of(ANA) == Role.ADMIN


def test_on_a_teams_database_only_a_chosen_key_reads_the_metrics(access, database):
    keys, gateway_only = GatewayKeys(database), Access(database, None)

    def readers():
        gateway_only.refresh()
        return [
            [k.name for k in keys.active() if a.reads_metrics(k)] for a in (access, gateway_only)
        ]

    keys.create("app", author="test")
    keys.create("scraper", author="test")
    assert readers() == [[], ["app", "scraper"]]
    access.grant(FIRST, "key", "scraper", Role.OPERATOR)
    assert readers() == [["scraper"], ["scraper"]]
    keys.revoke("scraper", author="test")
    keys.create("scraper", author="test")
    assert readers() == [[], []]
