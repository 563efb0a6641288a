"""What each request of a soak is, and the settings under which it runs. All follows from a seed."""

import hashlib
from dataclasses import dataclass
from random import Random

from atlas_core.settings import Settings
from tests.support.budgets import daily
from tests.support.provider import PROTOCOLS

#: The share of each way of asking. "offer" gets tool calls back, and the client answers them.
WAYS = {
    "library.text": 20,
    "library.stream": 12,
    "library.restartable": 5,
    "library.run": 8,
    "library.run_stream": 5,
    "gateway.text": 19,
    "gateway.stream": 17,
    "gateway.run": 2,
    "gateway.run_stream": 2,
    "gateway.offer": 5,
    "gateway.offer_stream": 5,
}
FICKLE = [f"fickle-{protocol}" for protocol in PROTOCOLS]
STEADY = [f"steady-{protocol}" for protocol in PROTOCOLS]
#: One provider that hangs altogether for a part of the time, and one that only fails a neighbour.
HANGING, SHARED = "hanging-openai_chat", "shared-anthropic"
#: A pool's members, with their limits.
POOLED = {
    "pooled-openai_chat": {"rpm": 10},
    "pooled-anthropic": {"rpm": 10},
    "pooled-gemini": {"max_concurrent": 3},
}
#: The gateway's keys, with their requests a minute.
GATEWAY_KEYS = {"soak": None, "limited": 10}
#: Of no shape that a pattern could know, so only knowing the key can mask it.
KEYS = {
    name: hashlib.sha256(name.encode()).hexdigest()[:40]
    for name in (*FICKLE, *STEADY, HANGING, SHARED, *POOLED)
}
PRIVATE = "a private matter between the user and the model"
OUTPUT_LIMIT = 64
#: Dollars for a million tokens.
INPUT_PRICE, OUTPUT_PRICE = 2, 8
#: Dollars for each capped user, which pay for under half of that user's requests.
CAP = 0.008

#: The user whose requests fail at the shared provider, and an address that they contain.
NEIGHBOUR, PLANTED = "neighbour", "https://pictures.example/rate limit retry in 1h.png"
#: Seconds that an impatient client waits, and says that it will.
PATIENCE = 8.0

_REQUESTS_A_CAPPED_USER = 500
_HANGING_SHARE, _SHARED_SHARE, _NEIGHBOUR_SHARE = 0.04, 0.1, 0.3
_POOLED_SHARE, _LIMITED_SHARE = 0.08, 0.1
_IMPATIENT_SHARE = 0.25
_CAPPED_SHARE = 0.15
_CANCELLED_SHARE = 0.08


@dataclass(frozen=True)
class Order:
    number: int
    way: str
    chain: str
    user: str
    #: Seconds after which the client goes away; 0 for at the first text; None if it stays.
    leaves: float | None
    patience: float | None
    #: For the gateway: the API that the client speaks, and the name of its key.
    api: str
    key: str

    @property
    def prompt(self):
        planted = f" See {PLANTED}" if self.user == NEIGHBOUR else ""
        return f"Request {self.number} is {PRIVATE}.{planted}"

    @property
    def is_capped(self):
        return self.user.startswith("capped")

    @property
    def has_healthy_model(self):
        return not self.chain.startswith("risky")


def order_of(seed, number):
    dice = Random(f"{seed} {number}")
    [way] = dice.choices(list(WAYS), WAYS.values())
    chain = f"{'safe' if dice.random() < 0.8 else 'risky'}-{dice.randrange(len(PROTOCOLS))}"
    # A name of its own ties a request to its rows in the log, even if its client has left.
    capped = dice.random() < _CAPPED_SHARE
    user = f"capped-{number // _REQUESTS_A_CAPPED_USER}" if capped else f"user-{number}"
    leaves = None
    if dice.random() < _CANCELLED_SHARE:
        leaves = 0 if way.endswith("stream") and dice.random() < 0.5 else dice.uniform(0, 0.4) ** 2
    if (roll := dice.random()) < _HANGING_SHARE:
        chain = "hanging"
    elif roll < _HANGING_SHARE + _SHARED_SHARE:
        chain = "shared"
        user = NEIGHBOUR if dice.random() < _NEIGHBOUR_SHARE else user
    elif roll < _HANGING_SHARE + _SHARED_SHARE + _POOLED_SHARE:
        chain = "pooled"
    impatient = leaves is None and "run" not in way and dice.random() < _IMPATIENT_SHARE
    api = dice.choice(("chat", "responses", "messages"))
    is_one_call = way in ("gateway.text", "gateway.stream")
    key = "limited" if is_one_call and dice.random() < _LIMITED_SHARE else "soak"
    return Order(number, way, chain, user, leaves, PATIENCE if impatient else None, api, key)


def variable_of(provider):
    return f"SOAK_{provider.upper().replace('-', '_')}"


def settings_for(url, refusing_url, requests):
    """Every chain but a risky one ends in a healthy model. The timeouts are the defaults."""
    prices = {"models": {"model": {"input_price": INPUT_PRICE, "output_price": OUTPUT_PRICE}}}
    providers = {"refusing": {"protocol": "openai_chat", "base_url": refusing_url, **prices}}
    for name in KEYS:
        address = {"protocol": name.partition("-")[2], "base_url": f"{url}/{name}/v1"}
        providers[name] = {**address, "api_key_env": variable_of(name), **prices}
        providers[name] |= POOLED.get(name, {})
    chains = {
        "pooled": {"models": ["pool"]},
        "hanging": {"models": [f"{HANGING}/model", f"{STEADY[1]}/model"]},
        "shared": {"models": [f"{SHARED}/model", f"{STEADY[0]}/model"]},
    }
    for index in range(len(PROTOCOLS)):
        first, second = FICKLE[index], FICKLE[index - 1]
        safe = [f"{name}/model" for name in (first, "refusing", second, STEADY[index - 2])]
        chains[f"safe-{index}"] = {"models": safe, "fall_back_on_content_filter": True}
        risky = [first, second] if index % 2 else [first]
        chains[f"risky-{index}"] = {"models": [f"{name}/model" for name in risky]}
    capped = [f"capped-{n}" for n in range(requests // _REQUESTS_A_CAPPED_USER + 1)]
    agent = {"tools": ["ship"], "max_output_tokens": OUTPUT_LIMIT}
    return Settings.from_dict(
        {
            "providers": providers,
            "pools": {"pool": {"models": [f"{name}/model" for name in POOLED]}},
            "chains": chains,
            "agents": {name: {"chain": name, **agent} for name in chains},
            "budgets": {"capped": daily(per="user", only=capped, usd=CAP)},
            # Short waits, so that breakers open and close, and models rest, all through the run.
            "retry": {"max_attempts": 3, "base_delay": 0.01, "jitter": 0.01},
            "breaker": {"reset_timeout": 0.02, "last_resort_probe": 0.01},
        }
    )
