import asyncio
from random import Random

import orjson
import pytest

from tests.robustness import requests


@pytest.fixture
async def bench(home):
    bench = requests.GatewayBench()
    yield bench
    await bench.aclose()


@pytest.mark.parametrize("target", requests.TARGETS)
async def test_every_seed_is_answered_by_some_model(target, bench):
    seeds = requests.seeds(target)

    answered = {seed[1:] for seed in seeds if await bench.check(target, seed) == 200}

    assert answered == {seed[1:] for seed in seeds}


@pytest.mark.parametrize("target", requests.TARGETS)
async def test_a_mutated_request_gets_an_answer_or_a_refusal(target, bench):
    dice, seeds, statuses = Random(0), requests.seeds(target), set()
    for _ in range(500):
        data = dice.choice(seeds)
        for _ in range(dice.randint(1, 3)):
            data = requests.mutated(data, dice)
        statuses.add(await bench.check(target, data))

    assert {200, 400} <= statuses


async def test_a_mutated_reply_is_relayed_or_becomes_an_error(bench):
    dice, seeds = Random(0), await asyncio.to_thread(requests.seeds, requests.RELAYED)
    inputs = (requests.mutated_reply(dice.choice(seeds), dice) for _ in range(500))

    assert {200, 503} <= {await bench.check_relayed(data) for data in inputs}


@pytest.mark.parametrize("protocol", range(3))
async def test_an_unknown_part_with_a_field_named_text_is_not_taken_for_text(protocol, bench):
    turns = [{"role": "user", "content": [{"type": "novel", "text": [[]]}]}]
    prompt = {"input": turns} if protocol == 1 else {"messages": turns, "max_tokens": 9}
    body = orjson.dumps({"model": "CHAIN", **prompt})

    assert await bench.check("agent_requests", bytes((protocol, protocol)) + body) == 200
