"""Judges a soak from what its providers, clients and tools wrote down, and from Atlas's log.

Each check yields its violations, and returns a line of figures.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from contextlib import closing
from decimal import Decimal

import orjson
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import func, select

from atlas_core.budgets.caps import Cap
from atlas_core.budgets.usage import allowance
from atlas_core.records.log_filter import LogFilter
from atlas_core.store.database import Database
from atlas_core.store.location import Location
from atlas_core.store.log.rows import scan
from atlas_core.store.tables.budgets import HOLDS
from benchmarks.soak import plan
from benchmarks.soak.providers import FAULTS, OUTAGE_SECONDS, POOLED_SECONDS

#: What may grow after the first quarter of the rounds, while caches and pools still fill.
_GROWTH = {"MiB": 12, "objects": 10_000}
#: The faults that can drop a connection before any answer, which the log calls "connection".
_DROPS = ("connection", "cut", "hang", "cut at any byte")
_HANGS = ("silence", "hang")
#: Atlas closed these attempts itself, perhaps before their requests had left.
_CLOSED = ("cancelled", "superseded", "abandoned", "deadline")
#: Seconds: 12 to find a stall, and the rest for the backup on a busy machine.
_LONGEST_WAIT = OUTAGE_SECONDS * 2 / 3
_BILL_TOLERANCE = Decimal("1.05")
_RATE_TOLERANCE = 1.1
#: A rate's minute, less what a request may take from the limiter to the provider.
_MINUTE = 55
#: The library's word and the gateway's.
_SPENT = ("budget", "budget_exceeded")


class Evidence:
    def __init__(self, folder, options, settings, vitals):
        self.folder, self.options, self.vitals = folder, options, vitals
        self.orders = [plan.order_of(options.seed, n) for n in range(options.requests)]
        self.seen = self._read("seen")
        self.tool_runs = self._read("tools")
        journal = self._read("received")
        self.received = [entry for entry in journal if "probe" not in entry]
        self.probes = Counter(entry["probe"] for entry in journal if "probe" in entry)
        self.received_for = defaultdict(list)
        for entry in self.received:
            self.received_for[entry["number"]].append(entry)
        #: The kinds of the logged attempts, by user and provider.
        self.logged = defaultdict(Counter)
        self.logged_cost = Counter()
        self.logged_probes, self.purposes = Counter(), Counter()
        #: The users with an attempt that may have had no reservation of its own.
        self.overlapped = set()
        self.rows = self.rows_with_text = self.gateway_calls = 0
        with closing(Database(Location.from_env())) as db:
            self._read_log(db)
            users = {order.user for order in self.orders if order.is_capped}
            caps = [Cap("capped", settings.budgets["capped"], user) for user in users]
            self.metered = {cap.holder: allowance(db, cap, options.began).usd for cap in caps}
            with db.read() as connection:
                self.holds = connection.scalar(select(func.count()).select_from(HOLDS))

    def _read(self, name):
        return [orjson.loads(line) for line in (self.folder / name).read_bytes().splitlines()]

    def _read_log(self, db):
        for row in scan(db, LogFilter()):
            self.rows += 1
            self.rows_with_text += plan.PRIVATE in f"{row.message}{row.detail}"
            self.gateway_calls += row.type == "call" and row.key in plan.GATEWAY_KEYS
            if row.type == "attempt":
                provider = row.model.partition("/")[0]
                self.logged_cost[row.user] += row.cost
                self.purposes[row.purpose] += 1
                if row.purpose in ("hedge", "probe"):
                    self.overlapped.add(row.user)
                if row.purpose == "probe":
                    self.logged_probes[provider] += 1
                else:
                    late = row.detail.get("code") == "deadline"
                    self.logged[row.user, provider]["deadline" if late else row.kind] += 1

    def wholes(self, number):
        """The answers that a provider may have sent to their end."""
        return [
            {name: entry[name] for name in ("provider", "text", "calls", "truncated")}
            for entry in self.received_for[number]
            if entry["fault"] in (None, "cut at any byte")
        ]


def answers_are_whole(evidence):
    fragments = resumed = 0
    for seen in evidence.seen:
        number, shown = seen["number"], seen["shown"]
        wholes = evidence.wholes(number)
        way = evidence.orders[number].way
        if way.startswith("gateway") and ("run" in way or _may_name_another(evidence, number)):
            named = {answer["provider"] for answer in seen["answers"]}
            wholes = [whole | {"provider": name} for whole in wholes for name in named]
        for answer in seen["answers"]:
            if answer not in wholes:
                yield f"Request {number} got an answer that no provider finished: {answer}"
        if shown and not any(e["text"].startswith(shown) for e in evidence.received_for[number]):
            yield f"Request {number} was shown text that begins no one answer: {shown!r}"
        fragments += bool(shown) and seen["ending"] not in ("ok", "left")
        resumed += seen["ending"] == "ok" and _was_resumed(evidence, number)
    answered = sum(seen["ending"] == "ok" for seen in evidence.seen)
    return (
        f"{answered:,} answered, {resumed:,} of them resumed; "
        f"{fragments:,} streams broke after text, and raised"
    )


def _may_name_another(evidence, number):
    """A stream names its model with the first text or reasoning, and that model may then fail."""
    broke = any(entry["reasons"] and entry["fault"] for entry in evidence.received_for[number])
    return evidence.orders[number].way.endswith("stream") and (
        broke or _was_resumed(evidence, number)
    )


def _was_resumed(evidence, number):
    return any(entry["resumes"] for entry in evidence.received_for[number])


def a_healthy_model_answers(evidence):
    owed = 0
    for seen in evidence.seen:
        order, ending = evidence.orders[seen["number"]], seen["ending"]
        received = evidence.received_for[order.number]
        final = seen["has_call"] or any(entry["diverges"] for entry in received)
        # A stream whose resumption is refused raises the error that broke it.
        refused = order.is_capped and (ending in _SPENT or seen["shown"])
        refused = refused or (order.key == "limited" and ending == "rate_limit_exceeded")
        # Patience lasts for one silent model, but not for two, or for one that has begun to answer.
        hangs = [entry["fault"] for entry in received if entry["fault"] in _HANGS]
        may_queue = order.is_capped or order.chain == "pooled"
        too_slow = order.patience and (hangs not in ([], ["silence"]) or may_queue)
        stayed = ending != "left" or order.patience
        is_owed = bool(order.has_healthy_model and stayed and not (final or refused or too_slow))
        owed += is_owed
        if ending in ("untyped", "internal_error") or (is_owed and ending != "ok"):
            yield f"{order} ended in {ending}: {seen['detail']}"
    return f"{owed:,} requests were owed an answer"


def a_hung_model_is_left(evidence):
    waits = []
    for seen in evidence.seen:
        order = evidence.orders[seen["number"]]
        met = any(entry["fault"] == "outage" for entry in evidence.received_for[order.number])
        is_one_call = "run" not in order.way and "offer" not in order.way
        if met and is_one_call and order.leaves is None and not order.is_capped:
            waits.append(seen["seconds"])
            if seen["seconds"] > _LONGEST_WAIT:
                yield f"{order} waited {seen['seconds']:.0f} s."
    if not waits:
        yield "No request met the hung model, so nothing is shown."
    return f"{len(waits):,} requests met it; the longest took {max(waits, default=0):.1f} s"


def a_bad_neighbour_hurts_nobody(evidence):
    others = 0
    for seen in evidence.seen:
        order = evidence.orders[seen["number"]]
        if order.chain == "shared" and order.user != plan.NEIGHBOUR and seen["ending"] == "ok":
            others += 1
            if all(e["provider"] != plan.SHARED for e in evidence.received_for[order.number]):
                yield f"{order} was kept from the shared model."
    failed = sum(entry["fault"] == "neighbour" for entry in evidence.received)
    if not failed:
        yield "The neighbour drew no error, so nothing is shown."
    return f"{failed:,} of its requests failed; {others:,} of others' had the same model"


def limits_hold_across_processes(evidence):
    figures = []
    for name, limits in plan.POOLED.items():
        entries = [entry for entry in evidence.received if entry["provider"] == name]
        [(metric, limit)] = limits.items()
        if metric == "rpm":
            most, allowed = _most_within(_MINUTE, entries), limit * _RATE_TOLERANCE
        else:
            # Atlas may close an attempt, and give its place away, before the provider knows.
            whole = [e for e in entries if _was_awaited(evidence, e["number"])]
            most, allowed = _most_within(POOLED_SECONDS, whole), limit
        if not limit / 2 <= most <= allowed:
            yield f"{name} got {most}, with {metric} = {limit}."
        figures.append(f"{most} of a member's {metric} of {limit}")
    limited = [seen for seen in evidence.seen if evidence.orders[seen["number"]].key == "limited"]
    sent = [evidence.received_for[seen["number"]] for seen in limited]
    # Later requests of a call are not counted, and the first of one that waited comes late.
    prompt = [each[0] for each in sent if each and not evidence.orders[each[0]["number"]].is_capped]
    most, limit = _most_within(_MINUTE, prompt), plan.GATEWAY_KEYS["limited"]
    refusals = sum(seen["ending"] == "rate_limit_exceeded" for seen in limited)
    if most > limit * _RATE_TOLERANCE or not refusals:
        yield f"A key with rpm = {limit} had {most} calls in a minute, and {refusals} refusals."
    return (
        f"at most {', '.join(figures)}, and {most} of a key's {limit}, with {refusals:,} refusals"
    )


def _most_within(seconds, entries):
    times = sorted(entry["time"] for entry in entries)
    return max((bisect_left(times, at + seconds) - n for n, at in enumerate(times)), default=0)


def _was_awaited(evidence, number):
    order = evidence.orders[number]
    is_alone = order.user not in evidence.overlapped
    return order.leaves is None and order.patience is None and is_alone


def metrics_count_every_worker(evidence):
    families = text_string_to_metric_families((evidence.folder / "metrics").read_text())
    counted = sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == "atlas_calls_total" and sample.labels["traffic"] == "live"
    )
    if counted != evidence.gateway_calls:
        yield f"/metrics has {counted:,.0f} calls, and the log {evidence.gateway_calls:,}."
    return f"{counted:,.0f} calls, with --workers {evidence.options.workers}"


def no_tool_runs_twice(evidence):
    runs = Counter((run["request"], run["step"]) for run in evidence.tool_runs)
    for (number, step), times in runs.items():
        if times > 1:
            yield f"Step {step} of request {number} ran {times} times."
    for run in evidence.tool_runs:
        if not any(run in whole["calls"] for whole in evidence.wholes(run["request"])):
            yield f"A call ran although its answer was never finished: {run}"
    return f"{len(evidence.tool_runs):,} tool runs"


def no_budget_is_passed(evidence):
    billed = Counter()
    for entry in evidence.received:
        if (order := evidence.orders[entry["number"]]).is_capped:
            read, written = entry["tokens"]
            cost = read * plan.INPUT_PRICE + written * plan.OUTPUT_PRICE
            billed[order.user] += Decimal(cost) / 1_000_000
    cap = Decimal(str(plan.CAP))
    for user, metered in evidence.metered.items():
        overcharged = metered > cap and user not in evidence.overlapped
        if billed[user] > cap * _BILL_TOLERANCE or overcharged:
            yield f"{user} was billed ${billed[user]} and charged ${metered}, over ${cap}."
        if metered != evidence.logged_cost[user]:
            yield f"{user} was charged ${metered}, and the log says ${evidence.logged_cost[user]}."
    if evidence.holds:
        yield f"{evidence.holds} reservations were never settled."
    refusals = sum(seen["ending"] in _SPENT for seen in evidence.seen)
    if not refusals:
        yield "No cap was reached, so nothing is shown."
    highest = max(billed.values()) / cap
    return f"{len(billed):,} caps, {refusals:,} refusals; the highest bill {highest:.0%} of its cap"


def the_log_has_every_request(evidence):
    """An attempt that Atlas closes is logged even where its request had not left yet.

    A request whose reused connection is dropped at once is sent again within the same attempt.
    """
    received, dropped, reset = Counter(), Counter(), Counter()
    for entry in evidence.received:
        place = (evidence.orders[entry["number"]].user, entry["provider"])
        received[place] += 1
        dropped[place] += entry["fault"] in _DROPS
        reset[place] += entry["fault"] == "connection"
    for place in received.keys() | evidence.logged.keys():
        kinds = evidence.logged[place]
        closed = sum(kinds[kind] for kind in _CLOSED)
        certain = kinds.total() - kinds["connection"] - closed
        possible = closed + reset[place] + min(kinds["connection"], dropped[place])
        if not certain <= received[place] <= certain + possible:
            yield f"{place}: the provider received {received[place]}, the log has {dict(kinds)}."
    for provider, count in (evidence.probes - evidence.logged_probes).items():
        yield f"{count} probes of {provider} are not in the log."
    kinds, purposes = sum(evidence.logged.values(), Counter()), evidence.purposes
    return (
        f"{received.total():,} received; {kinds.total():,} logged, of which "
        f"{kinds['connection']:,} failed connections, "
        f"{sum(kinds[kind] for kind in _CLOSED):,} closed by Atlas, {purposes['hedge']:,} hedges "
        f"and {purposes['resume']:,} resumptions; {purposes['probe']:,} probes besides"
    )


def no_key_leaks(evidence):
    yield from (f"Request {s['number']}'s client saw a key." for s in evidence.seen if s["leak"])
    for entry in evidence.received:
        if entry["leak"]:
            yield f"Request {entry['number']} took a foreign key to {entry['provider']}."
    outputs = [evidence.folder / "gateway.log", evidence.folder / "library.log"]
    files = [*outputs, *filter(lambda path: path.is_file(), (evidence.folder / "home").rglob("*"))]
    for file in files:
        content = file.read_bytes()
        if any(key.encode() in content for key in plan.KEYS.values()):
            yield f"{file.name} holds a key."
    if evidence.rows_with_text:
        yield f"{evidence.rows_with_text:,} of the log's rows quote a prompt."
    return f"errors, responses, requests, the processes' output and a log of {evidence.rows:,} rows"


def resources_stay_flat(evidence):
    """Measured at rest after each round. Idle connections are kept, one for each client at most."""
    allowed = _GROWTH | {"sockets": evidence.options.clients, "tasks": 0}
    figures = []
    for process in sorted(evidence.vitals[0].keys() - {"providers"}):
        rounds = [each[process] for each in evidence.vitals]
        warm, last = rounds[len(rounds) // 4], rounds[-1]
        for name, growth in allowed.items():
            if last[name] > warm[name] + growth:
                yield f"The {process}'s {name} grew: {[each[name] for each in rounds]}"
        changes = ", ".join(f"{warm[name]:,} → {last[name]:,} {name}" for name in allowed)
        figures.append(f"{process}: {changes}")
    if left_open := max(each["providers"]["open"] for each in evidence.vitals):
        yield f"{left_open} requests to providers were still open with no client waiting."
    return "; ".join(figures)


def nothing_is_reported_as_a_bug(evidence):
    for name in ("gateway.log", "library.log"):
        output = (evidence.folder / name).read_text()
        if (at := output.find("Traceback")) >= 0:
            yield f"{name}: {output[max(0, at - 300) : at + 3000]}"
    yield from (f"The providers failed: {f}" for f in evidence.vitals[-1]["providers"]["faults"])
    faults = Counter((e["fault"], e["provider"]) for e in evidence.received if e["fault"] in FAULTS)
    left = sum(seen["ending"] == "left" for seen in evidence.seen)
    return (
        f"{faults.total():,} faults, in {len(faults)} of {len(FAULTS) * len(plan.FICKLE)} pairs "
        f"of fault and protocol; {left:,} clients left early"
    )


CHECKS = (
    answers_are_whole,
    a_healthy_model_answers,
    a_hung_model_is_left,
    a_bad_neighbour_hurts_nobody,
    limits_hold_across_processes,
    metrics_count_every_worker,
    no_tool_runs_twice,
    no_budget_is_passed,
    the_log_has_every_request,
    no_key_leaks,
    resources_stay_flat,
    nothing_is_reported_as_a_bug,
)


def judge(check, evidence):
    """The check's violations and its figures."""
    violations, running = [], check(evidence)
    while True:
        try:
            violations.append(next(running))
        except StopIteration as end:
            return violations, end.value
