"""Pools, queues for a rate or concurrency limit, and the state that is kept for each model."""

import asyncio
import gc
from collections import Counter
from contextlib import suppress

from atlas_core import AsyncAtlas, Atlas
from atlas_core.errors import ModelNotFoundError
from atlas_core.providers.scripted import Fail, Say
from atlas_core.resilience.breakers import MOST_STATES
from atlas_core.resilience.models import ModelState
from benchmarks.limits.cases import limit, provided


@limit("Pool: members (no limit)", 30, 1_000, says="", past=())
def members(stack, size):
    names = [f"m{number}" for number in range(size)]
    provider, settings = provided(stack, "Hello")
    changes = {
        ("budgets",): {},
        ("pools",): {"all": {"models": [f"a/{name}" for name in names]}},
        ("chains", "default", "models"): ["all"],
    }

    async def attempt():
        async with AsyncAtlas(settings.edited(changes)) as atlas:
            for number in range(1_000):
                await atlas.text("default", f"Question {number}")
        return len(Counter(request.model for request in provider.requests)) > size / 2

    return lambda: asyncio.run(attempt())


@limit("Pool: calls queued for 10 places (no limit)", 1_000, 10_000, says="", past=())
def queue(stack, size):
    provider, settings = provided(stack, Say("Hello"))
    changes = {("budgets",): {}, ("providers", "a", "max_concurrent"): 10}

    async def attempt():
        async with AsyncAtlas(settings.edited(changes)) as atlas:
            calls = (atlas.text("default", "Hi", user=f"user {n % 100}") for n in range(size))
            return len(await asyncio.gather(*calls)) == provider.count == size

    return lambda: asyncio.run(attempt())


@limit("Made-up model names, of which 512 are remembered", 5_000, says="", past=())
def made_up_models(stack, size):
    provider, settings = provided(stack, Fail("model_not_found"))
    atlas = stack.enter_context(Atlas(settings.edited({("budgets",): {}})))

    def attempt():
        for number in range(size):
            with suppress(ModelNotFoundError):
                atlas.text(f"a/made-up-{number}", "Hi")
        gc.collect()
        kept = sum(isinstance(each, ModelState) for each in gc.get_objects())
        return provider.count == size and kept <= 2 * MOST_STATES

    return attempt
