"""What a process keeps must grow neither with the models that callers name nor with its calls."""

import gc
import weakref
from contextlib import nullcontext

import pytest

from atlas_core.events import Scope
from atlas_core.messages import Message, Request
from atlas_core.providers.scripted import Fail
from atlas_core.resilience.breakers import MOST_STATES
from atlas_core.resilience.models import REMEMBERED_MODELS
from atlas_core.store.breakers import BreakerRows


@pytest.mark.parametrize("sync_is_late", [False, True])
async def test_made_up_model_names_leave_a_bounded_number_of_breakers(virtual, sync_is_late):
    world = virtual(lambda r: Fail("server" if r.model == "m" else "model_not_found"), "Fine.")
    with world.engine.breakers._syncing if sync_is_late else nullcontext():
        await world.traffic(5)
        for number in range(3 * MOST_STATES):
            await world.ask(target=f"a/made-up-{number}")
    world.engine.refresh()
    world.events.clear()
    gc.collect()

    assert len(world.engine.breakers) < REMEMBERED_MODELS + 20
    assert len(BreakerRows(world.engine.db).load()) <= MOST_STATES
    assert (await world.ask()).reply.attempts[0].model == "b/m"


@pytest.mark.parametrize("on_text", [None, len])
async def test_a_prompt_is_freed_with_its_call_and_waits_for_no_collection(virtual, on_text):
    engine = virtual("Fine.", "Fine.").engine
    request = Request((Message("user", "Hello"),))
    prompt = weakref.ref(request.messages[0])
    gc.disable()
    try:
        await engine.complete("default", request, Scope(), on_text=on_text)
        del request
        assert prompt() is None
    finally:
        gc.enable()
