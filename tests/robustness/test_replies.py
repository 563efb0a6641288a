import asyncio
import re
from random import Random

import pytest

from tests.robustness import replies
from tests.support.provider import PROTOCOLS

DEEP = b"[" * 1000 + b"]" * 1000


def check(target, inputs):
    async def each():
        for data in inputs:
            await replies.TARGETS[target](data)

    asyncio.run(each())


@pytest.mark.parametrize("target", replies.TARGETS)
def test_a_mutated_reply_gives_an_answer_or_a_typed_error(target):
    dice, seeds, inputs = Random(0), replies.seeds(target), []
    for _ in range(500):
        data = dice.choice(seeds)
        for _ in range(dice.randint(1, 4)):
            data = replies.mutated(data, dice)
        end = dice.choice((len(data), dice.randint(2, len(data))))
        inputs.append(bytes((data[0], dice.randrange(40))) + data[2:end])

    check(target, inputs)


@pytest.mark.parametrize("target", ["bedrock", "headers"])
def test_the_seeds_have_answers_and_errors(target):
    answered = {asyncio.run(replies.TARGETS[target](seed)) for seed in replies.seeds(target)}

    assert answered == {True, False}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_value_nested_a_thousand_deep_in_any_place_gives_a_typed_error(protocol):
    inputs = [
        seed[: value.start()] + DEEP + seed[value.end() :]
        for seed in replies.seeds(protocol)
        for value in re.finditer(rb'(?<=":)("[^"\\]*"|\d+|null|\{\})', seed)
    ]

    check(protocol, inputs)


def test_reasoning_blocks_are_not_compared_a_thousand_levels_down():
    block = b'{"type": "reasoning.text", "index": %s}' % DEEP
    message = b'{"content": "Hi", "reasoning_details": [%s, %s]}' % (block, block)

    check("openai_chat", [b'\0\0{"choices": [{"message": %s}]}' % message])
