import pytest

from atlas_core.access.names import names_in
from atlas_core.access.sign_in import sign_in_from
from atlas_core.errors import SettingsError
from tests.team.servers import oidc_variables, proxy_variables

URL = "https://atlas.example"
OIDC = sign_in_from(oidc_variables(URL, "https://id.example"))
PROXY = sign_in_from(proxy_variables(URL))
TWO = ["a@example.com", "b@example.com"]


@pytest.mark.parametrize("sign_in", [OIDC, PROXY], ids=["oidc", "proxy"])
@pytest.mark.parametrize(
    ("kind", "text", "names"),
    [
        ("person", "Carol Doe <Carol@example.com>", ["carol@example.com"]),
        ("person", " mailto:carol@example.com ", ["carol@example.com"]),
        ("person", "a@example.com; b@example.com;", TWO),
        ("person", "a@example.com b@example.com, A@example.com", TWO),
        ("person", '"Doe, Ann" <a@example.com>, Béa <b@example.com>', TWO),
        ("person", "a@example.com Bo <b@example.com>", TWO),
        ("person", "a@example.com<a@example.com>\nb@example.com", TWO),
        ("person", "id:AbC", ["id:AbC"]),
        ("domain", " @Example.com; *@example.org", ["example.com", "example.org"]),
        ("group", " On Call ", ["On Call"]),
    ],
)
def test_names_are_read_as_they_are_meant(sign_in, kind, text, names):
    assert names_in(kind, text, sign_in, ()) == names


@pytest.mark.parametrize("sign_in", [OIDC, PROXY], ids=["oidc", "proxy"])
@pytest.mark.parametrize(
    ("kind", "text", "reason"),
    [
        ("person", "carol", "carol is not an e-mail address"),
        ("person", "a@example.com, carol@example", "carol@example is not an e-mail address"),
        ("person", "*@example.com", "choose E-mail domain"),
        ("person", " ; ", "person's name"),
        ("person", "a" * 5000, "up to 4,000 characters"),
        ("domain", "a@example.com", "as it follows the @"),
        ("domain", "*", "as it follows the @"),
        ("group", " ", "group's name"),
    ],
    ids=lambda value: value[:20],
)
def test_a_name_that_matches_nobody_is_refused_with_the_reason(sign_in, kind, text, reason):
    with pytest.raises(SettingsError, match=reason):
        names_in(kind, text, sign_in, ())


def test_a_proxy_may_name_people_by_their_user_names():
    assert names_in("person", "Carol Doe, bo", PROXY, ["ana"]) == ["Carol Doe", "bo"]
    assert names_in("person", '"carol"', PROXY, ()) == ["carol"]


def test_a_group_is_read_as_the_sign_in_would_name_it():
    assert names_in("group", "cn=sre,ou=it", OIDC, ()) == ["cn=sre,ou=it"]
    assert names_in("group", "sre, qa", PROXY, ()) == ["sre", "qa"]
    no_groups = sign_in_from(proxy_variables(URL) | {"ATLAS_PROXY_GROUPS_HEADER": ""})
    with pytest.raises(SettingsError, match="ATLAS_PROXY_GROUPS_HEADER"):
        names_in("group", "sre", no_groups, ())


def test_semicolons_separate_the_first_admins_too():
    variables = proxy_variables(URL) | {"ATLAS_ADMINS": "A@example.com; b@example.com"}
    assert sign_in_from(variables).admins == set(TWO)
