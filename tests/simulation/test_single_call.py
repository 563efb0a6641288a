"""The one call that the Chains page draws goes as it does in the whole engine."""

from collections import Counter
from contextlib import suppress

import pytest

from atlas_core.errors import AtlasError
from atlas_core.providers.scripted import Fail, Hang
from atlas_core.records.histogram import Histogram, bin_of
from atlas_core.settings import Settings, TimeoutSettings
from atlas_core.simulation.measured import MeasuredLatency
from atlas_core.simulation.simulator import ChainConfig
from atlas_core.simulation.single_call import LONGEST_FOLLOWED, MOST_ATTEMPTS_FOLLOWED, trace_call
from atlas_core.testing import Fake

A, B = "sandbox/a", "sandbox/b"


def chain(*models, **tables):
    return Settings.from_dict({"chains": {"c": {"models": list(models), **tables}}})


def trace(settings, trouble, measured=None, streamed=False):
    return trace_call(ChainConfig(settings, "c"), trouble, measured or {}, streamed=streamed)


def steps(call):
    return [(each.model, each.kind, each.purpose) for each in call.requests]


def histogram(*seconds):
    return Histogram(Counter(map(bin_of, seconds)))


@pytest.mark.parametrize(
    ("trouble", "expected"),
    [
        ("errors", [(A, "server", None), (B, "ok", None)]),
        ("rate_limit", [(A, "rate_limit", None), (B, "ok", None)]),
        ("hang", [(A, "stalled", None), (A, "stalled", "probe"), (B, "ok", None)]),
        ("cut_stream", [(A, "stream_interrupted", None), (B, "ok", "resume")]),
    ],
)
def test_by_default_the_backup_answers_with_no_wait(trouble, expected):
    call = trace(chain(A, B), trouble)
    assert (steps(call), call.model, call.waits) == (expected, B, [])


def test_only_a_probe_that_got_no_answer_in_its_time_is_unanswered():
    assert trace(chain(A, B), "hang").unanswered_probes == [pytest.approx((5, 10))]
    slow = trace(chain(A, B), "errors", {B: MeasuredLatency(duration=histogram(5.5))})
    assert slow.requests[-1].purpose == "probe" and not slow.unanswered_probes


def test_a_lone_model_waits_a_rate_limit_out_unless_that_is_too_long():
    call = trace(chain(A, retry={"jitter": 0}), "rate_limit")
    assert (call.model, call.waits) == (A, [pytest.approx((0.2, 20.2))])
    assert trace(chain(A, retry={"max_delay": 10}), "rate_limit").model is None


@pytest.mark.parametrize("retry", [{}, {"max_attempts": 7, "attempts_before_fallback": 3}])
def test_with_everything_down_it_makes_the_engines_attempts_and_waits(retry):
    settings = chain(A, B, retry=retry | {"jitter": 0})
    with Fake(Fail("server")) as fake, suppress(AtlasError):
        fake.atlas(settings).text("c", "Hi")
    call = trace(settings, "all_down")
    real = [event.model for event in fake.events if event.type == "attempt"]
    assert [each.model for each in call.attempts] == real
    waits = [event.duration for event in fake.events if event.type == "wait"]
    assert [end - start for start, end in call.waits] == pytest.approx(waits)


@pytest.mark.parametrize("enabled", [True, False])
def test_a_hung_model_is_left_when_the_engine_leaves_it(enabled):
    settings = chain(A, B, hedging={"enabled": enabled})
    with Fake(Hang()) as fake, pytest.raises(AtlasError) as failure:
        fake.atlas(settings).text("c", "Hi")
    first, second, *_ = (each.time - each.duration for each in failure.value.attempts)
    assert trace(settings, "hang").attempts[1].began == pytest.approx(second - first, abs=0.5)


def test_a_stream_is_hedged_at_the_moment_learned_from_the_measurements():
    measured = MeasuredLatency(histogram(*[0.8] * 50), histogram(*[4] * 50))
    call = trace(chain(A, B), "hang", {A: measured, B: measured}, streamed=True)
    hung, hedge = call.attempts
    assert (hung.kind, hedge.purpose) == ("superseded", "hedge")
    assert hedge.began == pytest.approx(
        measured.hedged_after(ChainConfig(chain(A, B), "c"), A, streamed=True)
    )
    assert call.seconds - hedge.began == pytest.approx(4, rel=0.05)


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize("hedging", [{}, {"after": 3}, {"max_share": 0}, {"enabled": False}])
@pytest.mark.parametrize("models", [[A], [A, B], ["ollama/a", "ollama/b"]])
def test_the_hedge_is_drawn_where_the_chain_makes_it(models, hedging, streamed):
    tables = {"chains": {"c": {"models": models}}, "providers": {"ollama": {}}, "hedging": hedging}
    config = ChainConfig(Settings.from_dict(tables), "c")
    own = MeasuredLatency(histogram(*[0.8] * 50), histogram(*[4] * 50))
    call = trace_call(config, "hang", {models[0]: own}, streamed=streamed)
    made = next((each.began for each in call.attempts if each.purpose == "hedge"), None)
    assert made == pytest.approx(own.hedged_after(config, models[0], streamed=streamed))


def test_settings_that_never_give_up_are_followed_only_so_far():
    endless = {"deadline": 1e12, "response": 1e12}
    retry = {"max_attempts": 10**9, "base_delay": 0, "jitter": 0}
    failing = trace(chain(A, retry=retry, timeouts=endless), "all_down")
    assert failing.unfinished and len(failing.attempts) == MOST_ATTEMPTS_FOLLOWED
    hanging = trace(chain(A, timeouts=endless), "hang")
    assert hanging.unfinished and hanging.seconds == LONGEST_FOLLOWED


def test_the_response_timeout_cuts_off_no_stream_but_the_deadline_does():
    streams = MeasuredLatency(histogram(1, 1, 40), histogram(5, 100, 200))
    assert streams.starts_cut_off(TimeoutSettings(first_token=30.0)) == 1
    assert streams.answers_cut_off(TimeoutSettings(response=60.0)) == 0
    assert streams.answers_cut_off(TimeoutSettings(deadline=150.0)) == 1
    whole = MeasuredLatency(duration=streams.duration)
    assert whole.answers_cut_off(TimeoutSettings(response=60.0)) == 2
