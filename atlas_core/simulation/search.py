"""Searches for settings that meet an objective better, and checks the best on new seeds."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean
from typing import NamedTuple

from atlas_core.errors import SettingsError
from atlas_core.simulation.cached_runs import CachedRuns
from atlas_core.simulation.environment import Environment
from atlas_core.simulation.parameters import (
    HEDGE_AFTER,
    PARAMETERS,
    Overrides,
    Parameter,
    Value,
)
from atlas_core.simulation.report import Report
from atlas_core.simulation.simulator import ChainConfig

TRIALS = 40
FRESH_SEEDS = 3
# No objective is met by failing faster: a scenario may lose at most this share of its answers.
_MOST_ANSWERS_LOST = 0.002
# Nor by leaving a slow model: at most this share more may go to a backup while all is healthy.
_MOST_DIVERTED = 0.005
# The least timeout and `hedging.after` that are tried, as multiples of what a healthy model needs.
_TIMEOUT_MARGIN, _HEDGE_MARGIN = 3, 1.5
# Some settings help only together (more attempts are no use behind an open breaker), so the search
# starts from these combinations. A 0 stands for the least value that may be tried. The earlier
# wins a tie, so hedging comes before a timeout, which could cut a slow answer off.
_STARTING_POINTS: tuple[dict[str, Value], ...] = (
    {"enabled": True, "resume_streams": True},
    {"enabled": True, "resume_streams": True, "max_share": 0.3, "after": 0},
    {"max_attempts": 8, "failure_threshold": 50, "failure_rate": 1, "last_resort_probe": 1},
    {"max_attempts": 8, "failure_threshold": 50, "failure_rate": 0.1},
    {
        "max_attempts": 10,
        "attempts_before_fallback": 3,
        "failure_threshold": 12,
        "reset_timeout": 5,
    },
    {"failure_threshold": 2, "failure_rate": 0.2, "response": 0, "first_token": 0, "idle": 0},
    {"max_attempts": 8, "jitter": 4, "budget": 0.5},
)


@dataclass(frozen=True, slots=True)
class Score:
    """How one set of values did. All but `each_answered` are means over the environments."""

    each_answered: tuple[float, ...]
    p95: float
    p99: float
    on_first: float
    #: USD per thousand requests; None where a price is unknown.
    cost: float | None
    #: The most that a backup's share grows over the saved settings', while every model is healthy.
    diverted: float

    @property
    def answered(self) -> float:
        return fmean(self.each_answered)


class Objective(NamedTuple):
    """What a search tries to improve."""

    label: str
    #: How much better the first score is than the second, as a share.
    gain: Callable[[Score, Score], float]
    #: The least gain that is worth a change.
    worthwhile: float
    #: Where the objective is a share of the requests: the share by which one run misses it.
    missed: Callable[[Report], float] | None = None


def _saving(new: float | None, old: float | None) -> float:
    return 1 - new / old if new is not None and old else 0.0


OBJECTIVES = {
    "answered": Objective(
        "Most answered",
        lambda new, old: new.answered - old.answered,
        0.002,
        lambda report: 1 - report.share_answered,
    ),
    "p95": Objective("Lowest p95 wait", lambda new, old: _saving(new.p95, old.p95), 0.03),
    "p99": Objective("Lowest p99 wait", lambda new, old: _saving(new.p99, old.p99), 0.05),
    "cost": Objective("Lowest cost", lambda new, old: _saving(new.cost, old.cost), 0.01),
    "first": Objective(
        "Stay on the first model",
        lambda new, old: new.on_first - old.on_first,
        0.005,
        lambda report: 1 - report.share_on_first,
    ),
}


class Trial(NamedTuple):
    """One set of values that was tried."""

    #: Only what differs from the saved settings.
    overrides: Overrides
    score: Score


@dataclass(frozen=True, slots=True)
class Suggestion:
    """The result of a search."""

    objective: str
    #: Those that ran in every environment. The first is the saved settings'.
    trials: tuple[Trial, ...]
    #: The search's best; None if nothing did better than the saved settings.
    best: Trial | None
    #: The saved settings' score and the best's, on each seed that the search did not use.
    checks: tuple[tuple[Score, Score], ...]
    #: The best did better on every one of those too.
    confirmed: bool
    #: How many other sets of values were tried, with those that were dropped part of the way.
    tried: int


def suggest(
    config: ChainConfig,
    environments: Sequence[Environment],
    objective: str,
    *,
    timeouts: bool,
    seed: int = 0,
) -> Generator[float, None, Suggestion]:
    """Search, and yield the share of the work that is done.

    With `timeouts`, it may also change the timeouts and `hedging.after`. Raises `SettingsError` if
    the objective is cost and a model has no price.
    """
    goal = OBJECTIVES[objective]
    search = _ParameterSearch(config, environments, goal, seed, timeouts=timeouts)
    if objective == "cost" and search.saved.score.cost is None:
        raise SettingsError(
            "A model of this chain is unpriced. Set its price on the Providers page."
        )
    best = search.saved
    for number in range(TRIALS):
        if search.headroom(best) < goal.worthwhile / 4:
            break
        # The starting points, then large random changes, then small ones from the best so far.
        if number < len(_STARTING_POINTS):
            overrides = search.starting_point(_STARTING_POINTS[number])
        elif number < TRIALS // 3:
            overrides = search.mutated({}, 6)
        else:
            overrides = search.mutated(best.overrides, 2)
        if search.may_beat(overrides, best):
            best = max(best, search.trial(overrides), key=search.gain)
        yield 0.7 * (number + 1) / TRIALS
    for number, parameter in enumerate(changed := list(best.overrides)):
        simpler = search.trial({k: v for k, v in best.overrides.items() if k != parameter})
        if search.gain(simpler) >= search.gain(best) - goal.worthwhile / 4:
            best = simpler
        yield 0.7 + 0.15 * (number + 1) / len(changed)
    trials, tried = tuple(search.trials.values()), len(search.dropped | set(search.trials)) - 1
    if search.gain(best) < goal.worthwhile:
        return Suggestion(objective, trials, None, (), confirmed=False, tried=tried)
    checks = []
    for fresh in range(1, FRESH_SEEDS + 1):
        checks.append((search.score({}, seed + fresh), search.score(best.overrides, seed + fresh)))
        yield 0.85 + 0.15 * fresh / FRESH_SEEDS
    confirmed = all(_gain(goal, new, old) >= goal.worthwhile / 2 for old, new in checks)
    return Suggestion(objective, trials, best, tuple(checks), confirmed, tried)


def _gain(objective: Objective, new: Score, old: Score) -> float:
    """The objective's gain, or less than zero if `new` does a harm that no gain makes up for."""
    lost = max(was - now for was, now in zip(old.each_answered, new.each_answered, strict=True))
    if lost > _MOST_ANSWERS_LOST:
        return -lost
    return -new.diverted if new.diverted > _MOST_DIVERTED else objective.gain(new, old)


class _ParameterSearch:
    def __init__(
        self,
        config: ChainConfig,
        environments: Sequence[Environment],
        objective: Objective,
        seed: int,
        *,
        timeouts: bool,
    ) -> None:
        self.trials: dict[frozenset[tuple[Parameter, Value]], Trial] = {}
        self.dropped: set[frozenset[tuple[Parameter, Value]]] = set()
        self._environments, self._seed = environments, seed
        self._objective = objective
        self._random = Random(seed)
        self._runs = [CachedRuns(config, environment) for environment in environments]
        healthy = [environment.without_faults() for environment in environments]
        distinct = (each for index, each in enumerate(healthy) if each not in healthy[:index])
        self._healthy = [CachedRuns(config, environment) for environment in distinct]
        allowed = ((each, self._allowed_steps(each, timeouts)) for each in PARAMETERS)
        self._steps = {
            parameter: steps
            for parameter, steps in allowed
            if steps and any(runs.can_matter(parameter) for runs in self._runs)
        }
        self.saved = self.trial({})

    def gain(self, trial: Trial) -> float:
        return _gain(self._objective, trial.score, self.saved.score)

    def headroom(self, best: Trial) -> float:
        """The most that any values could gain over `best`."""
        if (missed := self._objective.missed) is None:
            return 1.0
        return fmean(missed(runs.report(best.overrides, self._seed)) for runs in self._runs)

    def may_beat(self, overrides: Overrides, best: Trial) -> bool:
        """Whether `overrides` can beat `best`. It tries the worst cases of `best` first."""
        if (missed := self._objective.missed) is None:
            return True
        misses = {runs: missed(runs.report(best.overrides, self._seed)) for runs in self._runs}
        left = sum(misses.values())
        for runs in sorted(misses, key=misses.__getitem__, reverse=True)[:-1]:
            left -= missed(runs.report(overrides, self._seed))
            if left <= 0:
                self.dropped.add(frozenset(self._effective(overrides).items()))
                return False
        return True

    def mutated(self, overrides: Overrides, most: int) -> Overrides:
        chosen = self._random.sample(list(self._steps), self._random.randint(1, most))
        return {**overrides, **{each: self._random.choice(self._steps[each]) for each in chosen}}

    def starting_point(self, values: dict[str, Value]) -> Overrides:
        return {
            parameter: values[parameter.name] or next(filter(None, steps), None)
            for parameter, steps in self._steps.items()
            if parameter.name in values
        }

    def trial(self, overrides: Overrides) -> Trial:
        overrides = self._effective(overrides)
        key = frozenset(overrides.items())
        if key not in self.trials:
            self.trials[key] = Trial(overrides, self.score(overrides, self._seed))
        return self.trials[key]

    def score(self, overrides: Overrides, seed: int) -> Score:
        reports = [runs.report(overrides, seed) for runs in self._runs]
        costs = [1000 * float(r.cost) / max(1, r.requests) for r in reports if r.cost is not None]
        return Score(
            each_answered=tuple(report.share_answered for report in reports),
            p95=fmean(report.p95 for report in reports),
            p99=fmean(report.p99 for report in reports),
            on_first=fmean(report.share_on_first for report in reports),
            cost=fmean(costs) if len(costs) == len(reports) else None,
            diverted=self._diverted_while_healthy(overrides, seed),
        )

    def _effective(self, overrides: Overrides) -> Overrides:
        return {k: v for runs in self._runs for k, v in runs.effective(overrides).items()}

    def _diverted_while_healthy(self, overrides: Overrides, seed: int) -> float:
        # Only hedging can leave a healthy model, since the timeouts that are tried are far longer.
        hedging = {key: value for key, value in overrides.items() if key.table == "hedging"}
        growth = (
            _share_on_backup(runs.report(hedging, seed)) - _share_on_backup(runs.report({}, seed))
            for runs in self._healthy
            if runs.effective(hedging)
        )
        return max(growth, default=0.0)

    def _allowed_steps(self, parameter: Parameter, timeouts: bool) -> list[Value]:
        if parameter.table == "timeouts":
            least = _TIMEOUT_MARGIN * max(each.slowest_answer() for each in self._environments)
        elif parameter == HEDGE_AFTER:
            least = _HEDGE_MARGIN * max(each.longest_silence() for each in self._environments)
        else:
            return list(parameter.steps)
        if not (timeouts and least):
            return []
        return [step for step in parameter.steps if step is None or step >= least]


def _share_on_backup(report: Report) -> float:
    return report.share_answered - report.share_on_first
