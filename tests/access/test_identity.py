import pytest

from atlas_core.access.identity import Identity


def from_claims(**claims):
    return Identity.from_claims({"sub": "7", "iat": 1000, **claims}, "groups")


@pytest.mark.parametrize("flag", [True, "true"])
def test_a_verified_address_is_the_name_whatever_its_case(flag):
    identity = from_claims(email="Ana@Example.com", email_verified=flag)
    assert (identity.name, identity.domain) == ("ana@example.com", "example.com")


@pytest.mark.parametrize(
    "claims",
    [
        {"email": "kim@example.com"},
        {"email": "kim@example.com", "email_verified": False},
        {"email": "kim@example.com", "email_verified": "false"},
        {"email": "\N{KELVIN SIGN}im@example.com", "email_verified": True},
        {"email": "kim@other.org@example.com", "email_verified": True},
        {"email": "kim@example.com\n", "email_verified": True},
        {"email": "id:8", "email_verified": True},
        {"email": ["kim@example.com"], "email_verified": True},
        {"preferred_username": "kim@example.com", "email_verified": True},
    ],
)
def test_any_other_address_counts_for_nothing(claims):
    identity = from_claims(**claims)
    assert (identity.name, identity.domain) == ("id:7", None)


def test_a_subject_that_looks_like_an_address_does_not_pass_for_it():
    identity = from_claims(sub="kim@example.com")
    assert (identity.name, identity.domain) == ("id:kim@example.com", None)


@pytest.mark.parametrize(
    ("found", "groups"),
    [(["sre", 3, {}], {"sre"}), ("site reliability", {"site reliability"}), ({"sre": 1}, set())],
)
def test_groups_are_the_claims_strings(found, groups):
    assert from_claims(groups=found).groups == groups


@pytest.mark.parametrize("claims", [{"sub": None}, {"iat": None}, {"sub": "x" * 300}])
def test_claims_that_name_nobody_are_no_identity(claims):
    assert from_claims(**claims) is None


def test_a_proxys_names_keep_their_case_unless_they_are_addresses():
    assert Identity.from_proxy("Ana", "sre, qa,") == Identity("Ana", frozenset({"sre", "qa"}))
    assert Identity.from_proxy("Ana@Example.com", "") == Identity("ana@example.com")


@pytest.mark.parametrize("name", ["", "local", "a\tb", "\udcff", "x" * 257])
def test_a_proxy_cannot_name(name):
    assert Identity.from_proxy(name, "") is None
