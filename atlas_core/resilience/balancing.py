"""The order in which one call tries a pool's members."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from atlas_core.resilience.route import C, Route

# A member is slow when it takes this many times as long as the quickest, and a second more.
_SLOW_FACTOR = 3.0
_FAILING_SHARE = 0.4
# A member that is passed over still gets a call this often, so that its recovery is seen.
_TRIAL_SECONDS = 10.0
# A member is crowded with this many times the others' attempts for its weight, and so many more.
_CROWDED_FACTOR, _CROWDED_BY = 3.0, 16


def balanced(
    route: Route[C], affinity: bytes | None, workload: str, now: float, random: Random
) -> Route[C]:
    """`route`, with each pool's members in this call's order.

    Calls with the same `affinity` get the same order in every process, and the first place goes to
    each member by its weight (rendezvous hashing). So when a member leaves, only its own calls
    move. Members that are slow, failing or crowded come last.
    """
    key = affinity or random.randbytes(16)
    ordered: list[C] = []
    for members in route.entries:
        if len(members) > 1:
            ranked = sorted(members, key=lambda member: -_score(key, member))
            degraded = _degraded(members, workload)
            if ranked[0].name in degraded and _takes_a_trial(ranked[0], now):
                degraded.remove(ranked[0].name)
            members = tuple(sorted(ranked, key=lambda member: member.name in degraded))
        ordered += members
    return replace(route, candidates=tuple(ordered))


def _score(key: bytes, member: C) -> float:
    digest = hashlib.blake2b(key + member.name.encode(), digest_size=6).digest()
    return member.weight / -math.log((int.from_bytes(digest) + 0.5) / 2**48)


def _degraded(members: Sequence[C], workload: str) -> set[str]:
    """The names of those that are failing, or slow or crowded beside the others that are in use."""
    usual = {member.name: member.state.latencies.lately(workload) for member in members}
    in_use = {member.name: member for member in members if not member.state.is_open}
    quickest = min(filter(None, map(usual.get, in_use)), default=math.inf)
    all_attempts = sum(len(member.state.attempts) for member in in_use.values())
    all_weight = sum(member.weight for member in in_use.values())
    degraded = set()
    for member in members:
        counted, attempts = member.name in in_use, len(member.state.attempts)
        if (others_weight := all_weight - counted * member.weight) <= 0:
            continue
        others_load = (all_attempts - counted * attempts) / others_weight
        if (
            member.state.failing_share >= _FAILING_SHARE
            or (usual[member.name] or 0) > _SLOW_FACTOR * quickest + 1
            or attempts > _CROWDED_FACTOR * others_load * member.weight + _CROWDED_BY
        ):
            degraded.add(member.name)
    return degraded


def _takes_a_trial(member: C, now: float) -> bool:
    if now - member.state.asked_at < _TRIAL_SECONDS:
        return False
    member.state.asked_at = now
    return True
