import pytest

from atlas_core.access.sign_in import sign_in_from
from atlas_core.errors import SettingsError
from tests.team.servers import oidc_variables, proxy_variables

OIDC = oidc_variables("https://atlas.example", "https://login.example/")
PROXY = proxy_variables("https://atlas.example", "10.0.0.5, 10.0.1.0/28, ::1")


def test_with_no_variable_or_empty_ones_there_is_no_sign_in():
    assert sign_in_from({}) is None
    assert sign_in_from(dict.fromkeys(OIDC, " ")) is None


@pytest.mark.parametrize(
    ("variables", "left_out"),
    [(v, name) for v in (OIDC, PROXY) for name in v if "GROUPS" not in name],
)
def test_half_a_set_up_names_what_is_missing(variables, left_out):
    with pytest.raises(SettingsError, match=f"also needs {left_out} "):
        sign_in_from(variables | {left_out: ""})


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        (OIDC | PROXY, "not both"),
        ({"ATLAS_ADMINS": "ana@example.com"}, "no sign-in"),
        (OIDC | {"ATLAS_ADMINS": ","}, "ATLAS_ADMINS"),
        (OIDC | {"ATLAS_URL": "atlas.example"}, "ATLAS_URL must"),
        (OIDC | {"ATLAS_URL": "https://example.com/atlas"}, "no path"),
        (OIDC | {"ATLAS_OIDC_ISSUER": "login.example"}, "ATLAS_OIDC_ISSUER must"),
        (PROXY | {"ATLAS_PROXY_ADDRESSES": "nginx"}, "IP addresses"),
        (PROXY | {"ATLAS_PROXY_ADDRESSES": "0.0.0.0/0"}, "every address"),
        (PROXY | {"ATLAS_PROXY_USER_HEADER": "X-User: ana"}, "not a header"),
    ],
)
def test_a_wrong_set_up_is_explained(variables, cause):
    with pytest.raises(SettingsError, match=cause):
        sign_in_from(variables)


@pytest.mark.parametrize(
    ("written", "origin"),
    [("HTTPS://Atlas.example:443/", "https://atlas.example"), ("http://[::1]:8501",) * 2],
)
def test_the_address_is_spelled_as_a_browser_spells_it(written, origin):
    assert sign_in_from(OIDC | {"ATLAS_URL": written}).url == origin


def test_the_provider_is_found_from_its_issuer_and_its_secret_is_not_shown():
    sign_in = sign_in_from(OIDC | {"ATLAS_OIDC_SCOPES": "groups email"})
    assert sign_in.method.metadata_url == "https://login.example/.well-known/openid-configuration"
    assert sign_in.method.scopes == "openid email profile groups"
    assert OIDC["ATLAS_OIDC_CLIENT_SECRET"] not in repr(sign_in)


def test_only_the_named_addresses_are_trusted():
    trusts = sign_in_from(PROXY).method.trusts
    assert all(map(trusts, ["10.0.0.5", "::ffff:10.0.0.5", "10.0.1.15", "::1"]))
    assert not any(map(trusts, ["10.0.0.6", "10.0.1.16", "127.0.0.1"]))
