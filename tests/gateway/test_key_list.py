"""What the list of keys says about each, and revoking one from a list that is out of date."""

from decimal import Decimal

import openai
import pytest

from atlas_core.messages import Usage
from atlas_core.providers.scripted import Say
from atlas_core.services.base import local_admin
from atlas_core.services.gateway_keys import GatewayKeyService
from tests.support.app import eventually
from tests.support.provider import chain_settings

PRICES = {"input_price": 1000, "output_price": 1000}


@pytest.fixture
def start(serve_gateway, serve_provider):
    def start(model=PRICES):
        provider = serve_provider(Say("Hi", usage=Usage(10, 5)))
        gateway = serve_gateway(chain_settings(provider, model=model))
        return gateway, GatewayKeyService(gateway.engine, local_admin("ana"))

    return start


def shop(keys):
    return next(each for each in keys.all() if each.key.name == "shop")


@pytest.mark.parametrize(
    ("model", "caps", "warning"),
    [
        (PRICES, {"usd": 1}, "too small"),
        (PRICES, {"tokens": 0}, "too small"),
        (PRICES, {"usd": 5, "tokens": 1000}, "too small"),
        (None, {"usd": 5}, "none of the models has a price"),
        (PRICES, {"usd": 2, "tokens": 2000}, None),
        ({"input_price": 0, "output_price": 0}, {"usd": 0}, None),
    ],
)
def test_a_key_has_a_warning_just_where_its_budget_refuses_a_call(start, model, caps, warning):
    gateway, keys = start(model)
    secret = keys.create("shop", budget=caps | {"period": "day"})
    gateway.engine.refresh()
    if warning:
        assert warning in shop(keys).warnings[0]
        with pytest.raises(openai.APIStatusError):
            gateway.ask(key=secret)
    else:
        assert gateway.ask(key=secret).choices[0].message.content == "Hi"
        assert shop(keys).warnings == []


def test_a_key_is_listed_with_its_own_last_use_and_spend(start):
    gateway, keys = start()
    gateway.ask(key=keys.create("shop"))
    eventually(lambda: shop(keys).last_used)
    assert {(each.last_used is None, each.usd) for each in keys.all()} == {
        (True, 0),
        (False, Decimal("0.015")),
    }
    keys.revoke("shop")
    keys.create("shop")
    assert shop(keys).last_used is None


def test_revoking_a_listed_key_again_spares_a_newer_one_of_its_name(start):
    _, keys = start()
    keys.create("shop")
    old = shop(keys)
    keys.revoke("shop", digest=old.key.digest)
    keys.create("shop")
    keys.revoke("shop", digest=old.key.digest)
    assert shop(keys).key.revoked is None
