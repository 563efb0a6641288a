"""Detects a run that has stopped learning anything new. Pure: no I/O, no time.

A run makes progress whenever a call and its result have not occurred together before. A call that
repeats with no progress in between is refused, and the run is stopped if the model goes on after
it has read that. Where a repeat may be honest work, the call runs and its result gets a remark.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal

from atlas_core.agents.observations import CallKey, CallObservation, key_of, moves, sleeps
from atlas_core.agents.tools.results import Attachment
from atlas_core.messages import ToolCall

Pattern = Literal["repeat", "cycle", "invalid_calls", "same_error", "same_result", "waiting"]

_LONGEST_CYCLE = 6
_MOST_EVIDENCE = 12
_SHOWN_CHARACTERS = 160
#: A shorter result, such as "ok", is expected to be the same each time.
_ACKNOWLEDGEMENT_CHARACTERS = 200
#: How many times as often as other calls a movement, such as `scroll`, may repeat.
_MOVEMENT_FACTOR = 4

#: What happened, for the model and for people. Neither holds arguments or results.
_FINDINGS: dict[Pattern, str] = {
    "repeat": "made the same call to {tool} again and again, with the same result",
    "cycle": "went round the same few calls, with the same results",
    "invalid_calls": "kept making invalid tool calls",
    "same_error": "called {tool} several times with other arguments, and it failed in the same way",
    "same_result": "made the same call to {tool} several times, and learned nothing new from it",
    "waiting": "checked {tool} several times, and nothing has changed yet",
}


@dataclass(frozen=True, slots=True)
class Loop:
    """A detected loop: why a call must not run, or a remark to add to one that has run."""

    pattern: Pattern
    #: The model was warned and went on, so the run ends.
    stop: bool
    #: For the model: in place of the call's result or, for a remark, after it.
    result: str
    #: For people and the log.
    message: str
    #: The calls that show the loop, with their results. It stays with the conversation.
    evidence: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _SeenCall:
    """A call that ran, or was invalid."""

    number: int
    turn: int
    observed: CallObservation

    def __str__(self) -> str:
        (name, arguments), result = self.observed.key, self.observed.text
        return f"Call {self.number}: {_brief(name)}({_brief(arguments)}) → {_brief(result)}"


@dataclass(slots=True)
class _Streak:
    """Calls with the same result."""

    calls: list[_SeenCall] = field(default_factory=list)
    #: The turn in which one of them was first refused.
    warned: int | None = None


class LoopDetector:
    """Watches one run. `check` each call before it runs, and `record` its result."""

    def __init__(self, max_repeats: int = 3) -> None:
        self._max_repeats = max_repeats
        self._turn = 0
        self._number = 0
        #: The numbers of the latest call that was new, and of the latest that waited.
        self._progress = self._wait = 0
        self._seen: set[tuple[CallKey, int]] = set()
        self._changes: set[CallKey] = set()
        self._reset()

    def _reset(self) -> None:
        self._recent: deque[CallObservation] = deque(maxlen=_LONGEST_CYCLE * self._max_repeats)
        #: By call, its latest runs with the same result, and those with the same outline.
        self._repeats: dict[CallKey, _Streak] = {}
        self._alike: dict[CallKey, list[_SeenCall]] = {}
        #: By tool, its latest fruitless calls.
        self._errors: dict[str, list[_SeenCall]] = {}
        self._invalid = _Streak()
        self._refused: dict[CallKey, _Streak] = {}
        #: The turn of the first warning that no progress has followed.
        self._warned_in_turn: int | None = None

    def next_turn(self) -> None:
        """Call it for each reply: the model has now read all earlier results."""
        self._turn += 1

    def would_refuse(self, call: ToolCall) -> bool:
        """Whether `check` would refuse this valid call now. It changes nothing."""
        return bool(self._loop_of(call))

    def check(
        self, call: ToolCall, *, problem: str | None = None, polls: bool = False
    ) -> Loop | None:
        """Why the call must not run, if so. `problem` is why it is invalid, if it is."""
        if problem is not None:
            return self._check_invalid(call, problem)
        self._invalid = _Streak()
        self._refused.pop(key_of(call), None)
        if polls or not (streaks := self._loop_of(call)):
            return None
        # A refused call still counts as its step of a cycle.
        self._recent.append(self._see(self._repeats[key_of(call)].calls[-1].observed).observed)
        return self._refusal("cycle" if streaks[1:] else "repeat", call, streaks)

    def record(
        self,
        call: ToolCall,
        result: str,
        attachments: tuple[Attachment, ...] = (),
        *,
        failed: bool = False,
        polls: bool = False,
        changes_state: bool = False,
    ) -> Loop | None:
        """Take note of a result. Returns the remark to add to it, if it deserves one."""
        observed = CallObservation.of(call, result, attachments, failed=failed)
        seen_call, key, progress_before = self._see(observed), observed.key, self._progress
        if changes_state and not observed.failed and key not in self._changes:
            self._changes.add(key)
            self._reset()
        is_new = (key, observed.fingerprint) not in self._seen
        self._seen.add((key, observed.fingerprint))
        if is_new and not (changes_state and observed.failed):
            self._progress, self._warned_in_turn = self._number, None
        if polls or observed.waits:
            self._wait = self._number
        if polls:
            return None
        self._recent.append(observed)
        self._repeats[key] = _extended(self._repeats.get(key), seen_call)
        repeated = self._note_repeat(call, seen_call, progress_before)
        return self._note_error(call, seen_call) or repeated

    def _see(self, observed: CallObservation) -> _SeenCall:
        self._number += 1
        return _SeenCall(self._number, self._turn, observed)

    def _check_invalid(self, call: ToolCall, problem: str) -> Loop | None:
        key = key_of(call)
        seen_call = self._see(CallObservation(key, problem, hash(problem)))
        self._invalid.calls.append(seen_call)
        self._refused[key] = _extended(self._refused.get(key), seen_call)
        for streak in (self._invalid, self._refused[key]):
            if len(streak.calls) >= self._max_repeats:
                return self._refusal("invalid_calls", call, [streak], problem)
        return None

    def _loop_of(self, call: ToolCall) -> list[_Streak]:
        """The streaks that show this call to be pointless; empty where it may not be."""
        key = key_of(call)
        streak = self._repeats.get(key)
        allowed = (self._max_repeats - 1) * (_MOVEMENT_FACTOR if moves(call) else 1)
        if not streak or len(streak.calls) < allowed:
            return []
        last = streak.calls[-1].number
        if self._wait >= last or self._progress > last:
            return []
        nothing_new = streak.calls[-allowed].number >= self._progress
        return self._cycle(key) or ([streak] if nothing_new else [])

    def _cycle(self, key: CallKey) -> list[_Streak]:
        """The streaks of the cycle whose next lap `key` would begin; empty where there is none."""
        recent = [(observed.key, observed.fingerprint) for observed in self._recent]
        laps = max(2, self._max_repeats - 1)
        for length in range(2, _LONGEST_CYCLE + 1):
            lap = recent[-length:]
            members = dict.fromkeys(member for member, _ in lap)
            if lap[0][0] == key and len(members) > 1 and recent[-laps * length :] == lap * laps:
                return [self._repeats[member] for member in members]
        return []

    def _note_repeat(self, call: ToolCall, seen_call: _SeenCall, progress: int) -> Loop | None:
        observed = seen_call.observed
        alike = self._alike.get(observed.key, [])
        nothing_between = bool(alike) and progress <= alike[-1].number
        # One call that fails again straight away has told little, however its error is worded.
        fails_again = nothing_between and observed.failed and alike[-1].observed.failed
        if alike and not fails_again and alike[-1].observed.outline != observed.outline:
            alike = []
        self._alike[observed.key] = alike
        alike.append(seen_call)
        informs = observed.fruitless or len(observed.text) > _ACKNOWLEDGEMENT_CHARACTERS
        if len(alike) % self._max_repeats or sleeps(call) or not (nothing_between or informs):
            return None
        return _remark("waiting" if observed.waits else "same_result", call, alike)

    def _note_error(self, call: ToolCall, seen_call: _SeenCall) -> Loop | None:
        observed, errors = seen_call.observed, self._errors.pop(call.name, [])
        if not observed.fruitless:
            return None
        if errors and not observed.fails_like(errors[-1].observed):
            errors = []
        self._errors[call.name] = errors
        # A call of the same reply is no rewording: the model had not yet seen the error.
        if errors and errors[-1].turn == self._turn:
            return None
        errors.append(seen_call)
        reworded = any(each.observed.key != observed.key for each in errors)
        due = reworded and not len(errors) % self._max_repeats
        return _remark("same_error", call, errors) if due else None

    def _refusal(
        self, pattern: Pattern, call: ToolCall, streaks: list[_Streak], problem: str = ""
    ) -> Loop:
        warnings = [self._warned_in_turn, *(streak.warned for streak in streaks)]
        stop = any(turn is not None and turn < self._turn for turn in warnings)
        if self._warned_in_turn is None:
            self._warned_in_turn = self._turn
        for streak in streaks:
            if streak.warned is None:
                streak.warned = self._turn
        finding = _FINDINGS[pattern].format(tool=call.name)
        result = (
            f"This call was not run. You are repeating yourself: you {finding}. Try another way, "
            f"or answer with what you have. If you go on like this, the run ends. {problem}"
        )
        ending = (
            "It went on after a warning, so the run was stopped. Give it a hint or rephrase the "
            "task, then continue."
            if stop
            else "The call was not run, and it was told to try another way."
        )
        evidence = _evidence([each for streak in streaks for each in streak.calls])
        return Loop(pattern, stop, result.strip(), f"The agent {finding}. {ending}", evidence)


def _remark(pattern: Pattern, call: ToolCall, calls: list[_SeenCall]) -> Loop:
    finding = _FINDINGS[pattern].format(tool=call.name)
    result = (
        f"[Note: you {finding}. If that is expected, go on. If you are repeating yourself, try "
        "another way, or answer with what you have.]"
    )
    message = f"The agent {finding}. The call ran, and a note in its result says so."
    return Loop(pattern, False, result, message, _evidence(calls))


def _evidence(calls: list[_SeenCall]) -> tuple[str, ...]:
    return tuple(map(str, sorted(calls, key=lambda each: each.number)[-_MOST_EVIDENCE:]))


def _extended(streak: _Streak | None, seen_call: _SeenCall) -> _Streak:
    if streak is None or streak.calls[-1].observed.fingerprint != seen_call.observed.fingerprint:
        streak = _Streak()
    streak.calls.append(seen_call)
    return streak


def _brief(text: str) -> str:
    line = " ".join(text[:_SHOWN_CHARACTERS].split())
    return f"{line}…" if len(text) > _SHOWN_CHARACTERS else line
