"""Looks for settings that serve an aim better, and checks the winner on fresh chance."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean
from typing import NamedTuple

from atlas_core.errors import SettingsError
from atlas_core.simulation.knobs import KNOBS, Knob, Tuning, in_force, tuned
from atlas_core.simulation.simulator import Subject, simulate
from atlas_core.simulation.world import World

TRIALS = 36
FRESH_SEEDS = 3
# No aim is met by failing faster: a scenario may lose at most this share of its answers.
_ANSWERS_TO_SPARE = 0.002
_TIMEOUT_MARGIN = 3
# Some knobs help only together (more attempts are no use behind an open breaker), so the search
# starts from whole styles: patient, loyal to the first model, quick to leave it, and spread out.
_STYLES: tuple[dict[str, float], ...] = (
    {"max_attempts": 8, "failure_threshold": 50, "failure_rate": 1, "last_resort_probe": 1},
    {
        "max_attempts": 10,
        "attempts_before_fallback": 3,
        "failure_threshold": 12,
        "reset_timeout": 5,
    },
    {"failure_threshold": 2, "failure_rate": 0.2, "response": 0, "first_token": 0, "idle": 0},
    {"max_attempts": 8, "jitter": 4},
)


@dataclass(frozen=True, slots=True)
class Score:
    """Means over the scenarios, but for `each_answered`."""

    each_answered: tuple[float, ...]
    p95: float
    on_first: float
    #: USD per thousand requests; None where a price is unknown.
    cost: float | None

    @property
    def answered(self) -> float:
        return fmean(self.each_answered)


class Aim(NamedTuple):
    label: str
    #: How much better the first score is than the second, as a share.
    gain: Callable[[Score, Score], float]
    #: The least gain that is worth a change.
    worthwhile: float


def _saving(new: float | None, old: float | None) -> float:
    return 1 - new / old if new is not None and old else 0.0


AIMS = {
    "answered": Aim("Most answered", lambda new, old: new.answered - old.answered, 0.002),
    "p95": Aim("Lowest p95 wait", lambda new, old: _saving(new.p95, old.p95), 0.03),
    "cost": Aim("Lowest cost", lambda new, old: _saving(new.cost, old.cost), 0.01),
    "first": Aim("Stay on the first model", lambda new, old: new.on_first - old.on_first, 0.005),
}


class Trial(NamedTuple):
    #: Only what differs from the saved settings.
    tuning: Tuning
    score: Score


@dataclass(frozen=True, slots=True)
class Suggestion:
    aim: str
    #: The first is the saved settings'.
    trials: tuple[Trial, ...]
    #: The search's best; None if nothing did better than the saved settings.
    best: Trial | None
    #: The saved settings' score and the best's, on each seed that the search did not use.
    checks: tuple[tuple[Score, Score], ...]
    #: The best did better on every one of those too.
    confirmed: bool


def suggest(
    subject: Subject, worlds: Sequence[World], aim: str, *, timeouts: bool, seed: int = 0
) -> Generator[float, None, Suggestion]:
    """Yields the share of the work that is done. `timeouts` lets it turn those too."""
    search = _Search(subject, worlds, AIMS[aim], seed, timeouts=timeouts)
    if aim == "cost" and search.saved.score.cost is None:
        raise SettingsError(
            "A model of this chain is unpriced. Set its price on the Providers page."
        )
    best = search.saved
    for number in range(TRIALS):
        # The known styles, then wide leaps, then small steps from the best so far.
        if number < len(_STYLES):
            tuning = search.styled(_STYLES[number])
        elif number < TRIALS // 3:
            tuning = search.mutated({}, 6)
        else:
            tuning = search.mutated(best.tuning, 2)
        best = max(best, search.attempt(tuning), key=search.merit)
        yield 0.7 * (number + 1) / TRIALS
    for number, knob in enumerate(changed := list(best.tuning)):
        simpler = search.attempt({k: value for k, value in best.tuning.items() if k != knob})
        if search.merit(simpler) >= search.merit(best) - search.aim.worthwhile / 4:
            best = simpler
        yield 0.7 + 0.15 * (number + 1) / len(changed)
    if search.merit(best) < search.aim.worthwhile:
        return Suggestion(aim, tuple(search.trials.values()), None, (), confirmed=False)
    checks = []
    for fresh in range(1, FRESH_SEEDS + 1):
        checks.append((search.score({}, seed + fresh), search.score(best.tuning, seed + fresh)))
        yield 0.85 + 0.15 * fresh / FRESH_SEEDS
    confirmed = all(
        _merit(search.aim, new, old) >= search.aim.worthwhile / 2 for old, new in checks
    )
    return Suggestion(aim, tuple(search.trials.values()), best, tuple(checks), confirmed)


def _merit(aim: Aim, new: Score, old: Score) -> float:
    lost = max(was - now for was, now in zip(old.each_answered, new.each_answered, strict=True))
    return -lost if lost > _ANSWERS_TO_SPARE else aim.gain(new, old)


class _Search:
    def __init__(
        self, subject: Subject, worlds: Sequence[World], aim: Aim, seed: int, *, timeouts: bool
    ) -> None:
        self.aim = aim
        self.trials: dict[frozenset[tuple[Knob, float]], Trial] = {}
        self._subject, self._worlds, self._seed = subject, worlds, seed
        self._random = Random(seed)
        self._values = in_force(subject)
        floor = _TIMEOUT_MARGIN * max(world.slowest_answer() for world in worlds)
        self._steps = {
            knob: [step for step in knob.steps if knob.table != "timeouts" or step >= floor]
            for knob in KNOBS
            if knob.table != "timeouts" or (timeouts and 0 < floor <= knob.steps[-1])
        }
        self.saved = self.attempt({})

    def merit(self, trial: Trial) -> float:
        return _merit(self.aim, trial.score, self.saved.score)

    def mutated(self, tuning: Tuning, most: int) -> Tuning:
        knobs = self._random.sample(list(self._steps), self._random.randint(1, most))
        return {**tuning, **{knob: self._random.choice(self._steps[knob]) for knob in knobs}}

    def styled(self, style: dict[str, float]) -> Tuning:
        """The style, with no value below the least that may be tried."""
        turned = ((knob, steps) for knob, steps in self._steps.items() if knob.name in style)
        return {knob: max(style[knob.name], steps[0]) for knob, steps in turned}

    def attempt(self, tuning: Tuning) -> Trial:
        tuning = {knob: value for knob, value in tuning.items() if value != self._values[knob]}
        key = frozenset(tuning.items())
        if key not in self.trials:
            self.trials[key] = Trial(tuning, self.score(tuning, self._seed))
        return self.trials[key]

    def score(self, tuning: Tuning, seed: int) -> Score:
        subject = tuned(self._subject, tuning)
        reports = [simulate(subject, world, seed) for world in self._worlds]
        costs = [1000 * float(r.cost) / max(1, r.requests) for r in reports if r.cost is not None]
        return Score(
            each_answered=tuple(report.share_answered for report in reports),
            p95=fmean(report.p95 for report in reports),
            on_first=fmean(r.answered_by_first / max(1, r.requests) for r in reports),
            cost=fmean(costs) if len(costs) == len(reports) else None,
        )
