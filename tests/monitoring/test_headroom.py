import pytest

from atlas_core import Settings
from atlas_core.events import Attempt, Scope
from atlas_core.messages import Usage
from atlas_core.monitoring.failover import ExpectedUse
from atlas_core.providers.scripted import Raw
from atlas_core.services.base import local_admin
from atlas_core.services.operations import OperationsService
from tests.support.provider import chain_settings

ANSWER = {"choices": [{"message": {"role": "assistant", "content": "Hi"}, "finish_reason": "stop"}]}


def reporting(limit, left):
    headers = {
        "x-ratelimit-limit-requests": str(limit),
        "x-ratelimit-remaining-requests": str(left),
    }
    return Raw(200, ANSWER, headers=headers)


def fleet(chains, pools=None, provider=None, **models):
    """The models "p/a" to "p/d", with the tables `models`. Nothing is sent to them."""
    table = {"base_url": "http://models.invalid/v1", "models": models, **(provider or {})}
    lists = {"chains": chains, "pools": pools or {}}
    tables = {key: {n: {"models": each} for n, each in own.items()} for key, own in lists.items()}
    return Settings.from_dict({"providers": {"p": table}, **tables})


def answered(process, model, times, chain="default", minutes_ago=1):
    """Log answers of 100 tokens and 6 seconds each, all in one minute."""
    time = process.engine.clock.now() // 60 * 60 - 60 * minutes_ago
    about = {"scope": Scope(chain=chain), "model": model, "kind": "ok", "usage": Usage(90, 10)}
    for _ in range(times):
        process.engine.events.emit(Attempt(time=time, duration=6.0, number=1, **about))


def test_a_limit_shows_the_use_of_all_processes_until_its_minute_is_over(start, serve_provider):
    settings = chain_settings(serve_provider("Hi"), model={"rpm": 1000})
    first, second = start(settings.edited({("providers", "a", "max_concurrent"): 40})), start()
    first.send(3)
    second.send(2)
    for process in (first, second):
        process.engine.snapshot.states.limiter.sync()

    def left(later):
        limits = first.health(later=later).limits
        return [(r.metric, r.limit, r.left) for name in ("a/model", "a") for r in limits[name]]

    assert left(0) == [("rpm", 1000, 995), ("max_concurrent", 40, 40)]
    assert left(120) == [("rpm", 1000, 1000), ("max_concurrent", 40, 40)]


def test_a_provider_s_latest_headers_are_shown(start, serve_provider):
    process = start(chain_settings(serve_provider(reporting(500, 499), reporting(500, 321))))
    process.send(2)
    [reading] = process.health(later=7200).limits["a/model"]
    assert (reading.metric, reading.limit, reading.left) == ("rpm", 500, 321)
    assert reading.reported == pytest.approx(process.engine.clock.now(), abs=60)


def test_a_drill_tells_an_idle_backup_s_limit(start, serve_provider):
    process = start(chain_settings(serve_provider("Hi"), serve_provider(reporting(20, 19))))
    answered(process, "a/model", 50)
    [before] = process.health().failovers["default"]
    assert (before.unserved, before.unlimited) == (0, ("b/model",))

    process._submit(
        OperationsService(process.engine, local_admin("bo")).drill("default", "b/model")
    ).result()
    [after] = process.health().failovers["default"]
    assert (after.unserved, after.uses) == (30, (ExpectedUse("b/model", "rpm", 20, 20),))


@pytest.mark.parametrize(
    ("limits", "metric", "unserved"),
    [
        ({"rpm": 100}, "rpm", 0),
        ({"rpm": 60}, "rpm", 40),
        ({"rpm": 100, "tpm": 3000}, "tpm", 70),
        ({"rpm": 100, "max_concurrent": 5}, "max_concurrent", pytest.approx(50, abs=5)),
    ],
)
def test_the_busiest_minute_is_held_against_the_tightest_limit(start, limits, metric, unserved):
    process = start(fleet({"default": ["p/a", "p/b"]}, b=limits))
    answered(process, "p/a", 100, minutes_ago=5)
    answered(process, "p/a", 10)
    [failover] = process.health().failovers["default"]
    assert (failover.failing, failover.moved, failover.unserved) == ("p/a", 100, unserved)
    assert [use.metric for use in failover.uses] == [metric]


def test_other_chains_take_their_part_of_a_provider_s_limit(start):
    chains = {"default": ["p/a", "p/b"], "same": ["p/a", "p/c"], "own": ["p/d"]}
    process = start(fleet(chains, provider={"rpm": 50}))
    answered(process, "p/a", 30)
    answered(process, "p/a", 20, "same")
    answered(process, "p/d", 10, "own")
    assert process.health().failovers["default"][0].unserved == 10


def test_a_pool_is_judged_without_its_worst_member_and_without_all_of_them(start):
    tables = {"a": {"rpm": 100}, "b": {"rpm": 25}, "c": {"weight": 3, "rpm": 100}, "d": {"rpm": 70}}
    process = start(fleet({"default": ["all", "p/d"]}, {"all": ["p/a", "p/b", "p/c"]}, **tables))
    for model, times in (("p/a", 60), ("p/b", 20), ("p/c", 10)):
        answered(process, model, times)
    member, whole = process.health().failovers["default"]
    assert (member.failing, member.unserved) == ("p/a", 0)
    assert {use.name: round(use.used) for use in member.uses} == {"p/b": 25, "p/c": 65}
    assert (whole.failing, whole.moved, whole.unserved) == ("all", 90, 20)

    OperationsService(process.engine, local_admin("bo")).drain("p/d", reason="Test", seconds=600)
    assert process.health().failovers["default"][1].unserved == 90
