"""One call's way through a chain: the only retry layer that Atlas has."""

import asyncio
import math
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Generic, Literal, TypeVar

from atlas_core.errors import AtlasError, ContentFilterError, ProviderError
from atlas_core.events import Event, Purpose, Restart, Scope
from atlas_core.resilience.admission import Admission
from atlas_core.resilience.attempter import Attempter, CallTerms
from atlas_core.resilience.breaker import Breaker
from atlas_core.resilience.candidate_state import CandidateState
from atlas_core.resilience.clock import Clock
from atlas_core.resilience.hedging import HedgingPolicy
from atlas_core.resilience.limiter import Limiter
from atlas_core.resilience.liveness import PROBE_SECONDS, SILENCE_SECONDS
from atlas_core.resilience.race import CloseReason, Race, RunningAttempt
from atlas_core.resilience.route import C, Route
from atlas_core.resilience.selection import EARLY, Selection
from atlas_core.resilience.stream import NOT_RESUMABLE, CallerStream
from atlas_core.resilience.watchdog import Watchdog

#: What a task is cancelled with when Atlas itself shuts down, as opposed to a caller who leaves.
SHUTDOWN = "interrupted"

T = TypeVar("T")
#: Why a second attempt starts. An urgent one may go to a model that is a last resort.
HedgeReason = Literal["slow", "urgent"]

# A stalled model that no call has passed over for this long is probed before the call goes on.
_STALE_SECONDS = 30.0


class ChainCall(Generic[C, T]):
    """Asks a route's models until one answers: falls back, hedges, resumes and retries."""

    #: Attempts started so far.
    number = 0
    #: The model that answered, or else was last asked.
    model: C | None = None
    #: When the text that the caller holds began.
    first_text: float | None = None
    #: The caller left after a long silence.
    abandoned = False
    #: Why a stream broke after text that its caller keeps. Only resuming can mend that.
    _broken: ProviderError | None = None
    _wait_until: float | None = None
    _first_look = math.inf

    def __init__(
        self,
        route: Route[C],
        scope: Scope,
        attempter: Attempter[C, T],
        terms: CallTerms,
        *,
        limiter: Limiter,
        clock: Clock,
        random: Random,
        emit: Callable[[Event], None],
    ) -> None:
        self._settings = settings = route.settings
        self._scope = scope
        self._attempter = attempter
        self._terms = terms
        self._clock = clock
        self._random = random
        self._emit = emit
        self.deadline = terms.began + min(settings.timeouts.deadline, terms.timeout or math.inf)
        self._gives_up_at = terms.began + (terms.longest_wait or math.inf)
        self._admission = Admission(limiter, scope, terms.input_tokens, terms.output_limit)
        self._selection = Selection(route, scope, clock, emit, attempter.obstacle, self._admission)
        self._race = Race(clock, terms.stream)
        self._hedging = HedgingPolicy(
            settings.hedging,
            terms.workload,
            repeatable=terms.repeatable,
            predictable=terms.predictable or terms.stream is not None,
            gives_up_at=self._gives_up_at,
        )
        self._counted: list[Breaker] = []

    @property
    def queued_for(self) -> float:
        """Seconds since it began to queue for an attempt that has not started."""
        return self._admission.queued_for(self._clock.monotonic())

    async def run(self) -> T:
        """The winning attempt's result. Raises the error that `docs/failures.md` describes."""
        race = self._race
        reason: CloseReason = "superseded"
        try:
            while True:
                until = await self._advance()
                if race.attempts or self._admission.is_queued:
                    await race.wait(until)
                else:
                    await self._clock.sleep(until - self._clock.monotonic())
                while attempt := race.take_ended():
                    if self._settle(attempt):
                        result: T = attempt.task.result()
                        return result
        except asyncio.CancelledError as error:
            self.abandoned = SHUTDOWN not in error.args and self._has_been_silent_long()
            reason = "abandoned" if self.abandoned else "cancelled"
            raise
        finally:
            self._admission.leave()
            for state in self._selection.states:
                state.end(self._counted)
            if race.attempts:
                if leader := race.leader:
                    self.first_text = self.first_text or leader.first_text
                if reason != "cancelled":
                    for attempt in race.attempts:
                        self._check_if_silent(attempt)
                await race.close(reason, self._attempter.detach)

    async def _advance(self) -> float:
        """Start an attempt if one is due, and return when to look again."""
        now = self._clock.monotonic()
        if not self._race.attempts:
            return await self._start_next(now)
        if now + EARLY < self._first_look:
            return self._first_look
        for attempt in self._race.attempts:
            attempt.watchdog.wake()
        if not self._settings.hedging.enabled:
            return self.deadline + SILENCE_SECONDS
        live = self._race.live
        look_again = min((self._watch(attempt, now) for attempt in live), default=now + 1)
        if live and self._race.leader is None and all(each.watchdog.active for each in live):
            return min(look_again, await self._hedge(live[-1], now))
        return look_again

    async def _hedge(self, latest: RunningAttempt, now: float) -> float:
        """Start another attempt beside the silent ones, if it is due. Returns the next look."""
        last_chance = self._hedging.last_chance_at(latest)
        if last_chance <= now + EARLY or self._selection.is_stalled(latest.state):
            return await self._start_next(now, "urgent")
        if (slow := self._hedging.slow_at(latest)) > now + EARLY:
            return min(slow, last_chance)
        # Only a hedge for being slow counts against the share.
        hedges, number = latest.state.shared.hedges, self.number
        if not hedges.allows(self._settings.hedging.max_share):
            return last_chance
        look_again = await self._start_next(now, "slow")
        if self.number > number:
            hedges.hedged()
        return min(look_again, last_chance)

    def _watch(self, attempt: RunningAttempt, now: float) -> float:
        """Probe a silent attempt's model, or leave it if it is stalled. Returns the next look."""
        watchdog = attempt.watchdog
        silence = now - (watchdog.last_output if watchdog.active else attempt.began)
        # Other calls add history and hedging budget meanwhile, and other processes find stalls.
        look_again = now + min(max(1.0, silence / 4), 3 * SILENCE_SECONDS)
        if self._selection.is_stalled(attempt.state):
            flowing = attempt.first_output is not None and silence < SILENCE_SECONDS
            if not flowing and self._can_leave(now):
                if watchdog.active:
                    watchdog.stalled()
                elif watchdog.sent is None:
                    attempt.close("superseded")
            elif not flowing:
                self._recheck_stalled()
        elif watchdog.active and self._is_lost(attempt, now):
            watchdog.stalled()
        elif watchdog.active:
            due = self._hedging.probe_at(attempt)
            if due <= now + EARLY:
                self._check(attempt.state)
            elif attempt.first_output is None:
                return min(look_again, due)
            else:
                return due
        return look_again

    def _is_lost(self, attempt: RunningAttempt, now: float) -> bool:
        """Whether its model has recovered from a stall without it, and the call can ask again."""
        state = attempt.state
        if not state.shared.liveness.has_lost(attempt.watchdog.last_output):
            return False
        return (attempt.first_output is None and state.attempts_left > 1) or self._can_leave(now)

    def _can_leave(self, now: float) -> bool:
        """Whether another model can take over from a stalled one."""
        stream = self._terms.stream
        if stream and not stream.restartable and self._cannot_resume(stream):
            return False
        return self._selection.has_alternative(now)

    def _cannot_resume(self, stream: CallerStream) -> bool:
        return stream.has_tool_call or (stream.has_text and not self._settings.resume_streams)

    async def _start_next(self, now: float, beside: HedgeReason | None = None) -> float:
        """Start the next model's attempt, or plan the wait for one. Returns when to look again."""
        selection = self._selection
        if self._wait_until is not None and now + EARLY >= self._wait_until:
            self._wait_until = None
            selection.end_wait(now)
        if now < self.deadline and (state := await self._choose(now, beside)):
            if beside and (self._race.leader or any(a.task.done() for a in self._race.attempts)):
                state.release()  # The first attempt got further while a breaker was asked.
                return now
            if (queued := self._admission.queued_for(now)) > 0:
                self._selection.log_queueing(state, queued)
            self._start(state, "hedge" if beside else None)
            return self._first_look
        if self._wait_until is None and not self._broken:
            self._wait_until = selection.plan_wait(now, self.deadline, self._random)
        if not beside and now + EARLY < self.deadline and (full := selection.lacking_room()):
            look_again = self._admission.wait_for(full, self._race.wake, now)
            if any(state.shared.is_open for state in selection.states):
                # A model that recovers tells no queue.
                self._recheck_stalled()
                look_again = min(look_again, now + SILENCE_SECONDS)
            return min(look_again, self._wait_until or math.inf, self.deadline)
        self._admission.leave()
        if self._wait_until is None and not beside:
            raise self._broken or selection.final_error()
        return self._wait_until or math.inf

    async def _choose(self, now: float, beside: HedgeReason | None) -> CandidateState[C] | None:
        selection = self._selection
        while True:
            state, last_resort = selection.preferred(now), False
            if selection.passed_over and await self._recheck(selection.passed_over.pop(), now):
                continue
            if state is None and beside != "slow":
                state, last_resort = selection.last_resort(now, stalled=not beside), True
            if state is None or not state.shared.is_open:
                return state
            if await state.claim(last_resort=last_resort):
                return state
            selection.refused(state)

    def _start(self, state: CandidateState[C], purpose: Purpose | None) -> None:
        terms, now = self._terms, self._clock.monotonic()
        if self.number:
            for other in self._selection.states:
                if other is not state:
                    other.count(self._counted)
        self.number += 1
        self.model = state.candidate
        state.start(now)
        self._first_look = self._hedging.first_look(now)
        hurried = self.deadline < terms.began + self._settings.timeouts.deadline
        watchdog = Watchdog(
            state.candidate.parsed,
            self._settings.timeouts,
            self._clock,
            streamed=terms.stream is not None,
            deadline=self.deadline,
            deadline_blames=self.number == 1 and not hurried,
            woken_at=self._first_look,
        )
        prefix = terms.stream.text if self._broken and terms.stream else ""
        attempt = RunningAttempt(
            self._race, state, watchdog, "resume" if prefix else purpose, prefix
        )
        attempt.release = self._admission.take(state, now)
        attempt.sent_before = state.shared.headroom.sending(self._admission.tokens(state.candidate))
        self._race.start(attempt, self._attempter.attempt)

    def _settle(self, attempt: RunningAttempt) -> bool:
        """Take note of an attempt that has ended. True if it is the call's answer."""
        state, race, now = attempt.state, self._race, self._clock.monotonic()
        led = race.leader is attempt
        if led:
            race.leader, self.model = None, state.candidate
            self.first_text = self.first_text or attempt.first_text
        try:
            if attempt.closed_as:
                self._attempter.detach(attempt.task)
                self._check_if_silent(attempt)
                return False
            attempt.task.result()
        except ProviderError as error:
            self._failed(attempt, error, now)
            return False
        except AtlasError as error:
            if not race.live:
                raise self._broken or error from None
            # Such as a budget's refusal of a hedge, which must not cost the first attempt.
            state.error, state.turns = error, 0
            return False
        else:
            self._succeeded(attempt, now)
            stream = self._terms.stream
            if self._broken and stream and (not led or stream.is_behind):
                raise self._broken
            if stream and led:
                stream.flush()
            return True
        finally:
            state.release()

    def _succeeded(self, attempt: RunningAttempt, now: float) -> None:
        shared, sent = attempt.state.shared, attempt.watchdog.sent
        self.model = attempt.state.candidate
        if sent is not None:
            shared.liveness.last_output = now
            waited = (attempt.first_output or now) - sent
            shared.latencies.add(self._terms.workload, waited)
            if attempt.usage:
                shared.wrote(attempt.usage.output_tokens)
            if attempt.rate_limits:
                shared.headroom.report(attempt.rate_limits, attempt.sent_before, sent + waited)
            if shared.model_breaker.is_stalled and shared.model_breaker.opened_before(
                sent + waited
            ):
                shared.liveness.answered_while_stalled(self._scope, waited)
        attempt.state.succeeded(began=attempt.began, now=now)

    def _failed(self, attempt: RunningAttempt, error: ProviderError, now: float) -> None:
        """Raises the error where nothing more may be tried."""
        state, stream = attempt.state, self._terms.stream
        if stream and stream.restartable and stream.has_output:
            stream.restart()
            self.first_text = None
            name, time = state.candidate.name, self._clock.now()
            why = f"{name} {error.summary}."
            self._emit(
                Restart(time=time, scope=self._scope, model=name, kind=error.kind, message=why)
            )
        has_answer = stream is not None and (stream.has_text or stream.has_tool_call)
        amended = attempt.first_text is None and self._attempter.amend(state.candidate, error)
        state.failed(error, began=attempt.began, now=now, amended=amended)
        if error.code == "deadline":
            self._check_if_silent(attempt)
        if stream and has_answer:
            self._broken, self._wait_until = self._broken or error, None
            self._selection.begin_round()
            state.attempts_left = state.attempts_left if amended else 0
            if error.code in NOT_RESUMABLE or self._cannot_resume(stream):
                raise self._broken
        filtered = isinstance(error, ContentFilterError) and not self._race.live
        if filtered and not self._settings.fall_back_on_content_filter:
            raise self._broken or error

    def _has_been_silent_long(self) -> bool:
        stream, now = self._terms.stream, self._clock.monotonic()
        if (stream and stream.has_text) or self._race.leader:
            return False
        patience = self._gives_up_at - self._terms.began
        return now - self._terms.began >= min(SILENCE_SECONDS, 0.8 * patience)

    def _check_if_silent(self, attempt: RunningAttempt) -> None:
        """Probe the model of an attempt that ended with no output, since it may be stalled."""
        sent, liveness = attempt.watchdog.sent, attempt.state.shared.liveness
        silent = sent is not None and max(liveness.last_output, liveness.probed) <= sent
        # A hedge that lost has had only part of the time.
        if silent and attempt.purpose != "hedge" and self._settings.hedging.enabled:
            self._check(attempt.state)

    def _check(self, state: CandidateState[C]) -> None:
        probe = partial(self._attempter.probe, state.candidate)
        if task := state.shared.liveness.check(probe, self._scope):
            self._attempter.detach(task)

    def _recheck_stalled(self) -> None:
        """Probe the stalled models while this call waits, since no other call may come to do so."""
        states = self._selection.states
        stalled = [state for state in states if self._selection.is_stalled(state)]
        for state in stalled:
            self._start_recheck(state, last_resort=len(stalled) == len(states))

    def _start_recheck(
        self, state: CandidateState[C], *, last_resort: bool = False
    ) -> asyncio.Task[None] | None:
        probe = partial(self._attempter.probe, state.candidate)
        if task := state.shared.liveness.recheck(probe, self._scope, last_resort=last_resort):
            self._attempter.detach(task)
        return task

    async def _recheck(self, state: CandidateState[C], now: float) -> bool:
        """Have a stalled model probed when that is due. True if the choice must be made again.

        Under steady traffic no caller waits for the probe.
        """
        shared, race = state.shared, self._race
        stale, shared.avoided_at = now - shared.avoided_at > _STALE_SECONDS, now
        if (task := self._start_recheck(state)) and stale and not race.attempts:
            task.add_done_callback(lambda _: race.wake())
            await race.wait(now + min(PROBE_SECONDS + 1, (self._gives_up_at - now) / 4))
            return True
        return bool(self._selection.passed_over)
