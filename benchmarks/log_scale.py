"""How the Log and Health pages' cost grows with the log.

    python benchmarks/log_scale.py                       # 10,000 and 1 million attempts
    python benchmarks/log_scale.py 1e4 1e6 1e7 --keep DIR

Each size is a SQLite database of 30 days, 20 models and 10,000 users, of whom the busiest makes
a tenth of the calls. Most attempts also have a call's row, so the log holds about twice as many
rows. Times are medians of the pages' queries and figures, without Streamlit and the browser.
"""

import argparse
import statistics
import tempfile
import time
import tracemalloc
from collections import deque
from contextlib import closing
from datetime import UTC
from decimal import Decimal
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from random import Random

from sqlalchemy import delete, func, select

from atlas_core.common.durations import DAY, HOUR, MINUTE
from atlas_core.events import Attempt, CallFinished, LoopDetected, Scope, Skip
from atlas_core.messages import Usage
from atlas_core.monitoring import log_overview
from atlas_core.monitoring.health import load_health
from atlas_core.records.log import MICROSECONDS
from atlas_core.records.log_export import export
from atlas_core.records.log_filter import LogFilter
from atlas_core.services.log import PAGE_ROWS, SEARCH_SECONDS
from atlas_core.settings import RetentionSettings, Settings
from atlas_core.store.counters import set_counter
from atlas_core.store.database import Database
from atlas_core.store.location import Location
from atlas_core.store.log import rollups, rows
from atlas_core.store.log.batches import Batch
from atlas_core.store.log.coverage import MINUTES_KEPT_SINCE
from atlas_core.store.log.encoding import encode
from atlas_core.store.log.requests import RequestList
from atlas_core.store.log.retention import MINUTE_DAYS
from atlas_core.store.log.writer import LogWriter
from atlas_core.store.tables.log import EVENTS
from atlas_core.ui.health import figures as health_figures
from atlas_core.ui.log import figures, timeline

DAYS = RetentionSettings().detail_days
#: Within a day, an hour and a minute, so that every span has edges to count.
NOW = 20_000 * DAY + 14 * HOUR + 37 * MINUTE + 21.5
MODELS = [f"provider{number % 5}/model-{number}" for number in range(20)]
CHAINS = {f"chain{number}": MODELS[number * 2 : number * 2 + 2] for number in range(10)}
AGENTS = [None, "assistant", "coder", "on-call"]
USERS = [f"user{number}" for number in range(10_000)]
ERRORS = {
    "rate_limit": (429, "Rate limit reached: limit 30000, used {}. Try again in 1.2s."),
    "overloaded": (503, "Overloaded (request req_{})"),
    "server": (500, "The server had an error while processing request {}."),
    "timeout": (None, "No answer within {} ms."),
    "context_overflow": (400, "The prompt has {} tokens, and the limit is 128000."),
}
SETTINGS = Settings.from_dict(
    {
        "providers": {f"provider{n}": {"base_url": "http://127.0.0.1:9/v1"} for n in range(5)},
        "chains": {name: {"models": models} for name, models in CHAINS.items()},
    }
)
BATCH_ROWS = 100_000


def traffic(attempts):
    """Events, oldest first: 3% of attempts fail, and most do during one hour's outage a week."""
    chance = Random(0)
    user_weights = list(accumulate(1 / rank for rank in range(1, len(USERS) + 1)))
    chain_weights = list(accumulate(1 / rank for rank in range(1, len(CHAINS) + 1)))
    chains, kinds = list(CHAINS), list(ERRORS)
    made = 0
    while made < attempts:
        now = NOW - DAYS * DAY * (1 - made / attempts)
        [chain] = chance.choices(chains, cum_weights=chain_weights)
        [user] = chance.choices(USERS, cum_weights=user_weights)
        scope = Scope(
            f"{made:08x}{chance.getrandbits(48):012x}", user, chance.choice(AGENTS), chain
        )
        outage = chain == "chain0" and now // HOUR % 168 == 3
        for number, model in enumerate(CHAINS[chain], 1):
            made += 1
            duration = chance.lognormvariate(0.3, 0.6)
            shared = {"time": now, "scope": scope, "model": model, "duration": duration}
            if chance.random() < (0.8 if outage and number == 1 else 0.03):
                kind = "overloaded" if outage else chance.choice(kinds)
                status, message = ERRORS[kind]
                message = message.format(chance.randrange(10**6))
                yield Attempt(
                    **shared, number=number, kind=kind, message=message, status_code=status
                )
                continue
            kind, first_token = "ok", duration / 4 if made % 2 else None
            usage = Usage(200 + made % 3000, 20 + made % 500)
            cost = Decimal(usage.total_tokens) / 500_000
            yield Attempt(
                **shared,
                number=number,
                first_token=first_token,
                usage=usage,
                cost=cost,
                status_code=200,
            )
            break
        answered = kind == "ok"
        yield CallFinished(
            **shared,
            kind=kind if answered else "all_models_failed",
            attempts=number,
            rescued=answered and number > 1,
            first_token=first_token if answered else None,
        )
        if made % 5003 == 0:
            yield LoopDetected(time=now, scope=scope, kind="stopped", tool="search_code")
            yield Skip(time=now, scope=scope, kind="circuit_open", model=model)


def fill(db, attempts):
    """Through the writer's own encoding and rollups, but in large batches."""
    minutes_since = int(NOW) - MINUTE_DAYS * DAY
    encoded = map(encode, traffic(attempts))
    while batch := list(islice(encoded, BATCH_ROWS)):
        with db.write() as connection:
            connection.exec_driver_sql("PRAGMA cache_size = -500000")
            Batch(batch).write(connection)
            for rollup in (rollups.COUNTS, rollups.LATENCIES):
                pruned = (
                    rollup.table.c.grain == MINUTE,
                    rollup.table.c.start < minutes_since - MINUTE,
                )
                connection.execute(delete(rollup.table).where(*pruned))
    with db.write() as connection:
        set_counter(connection, MINUTES_KEPT_SINCE, minutes_since)


def log_page(db, span, **filters):
    wanted = LogFilter(since=NOW - span, traffic=(), **filters)
    log_overview.filter_choices(db, wanted)
    view = log_overview.load(
        db, wanted, now=NOW, rows_since=NOW - DAYS * DAY, seconds=SEARCH_SECONDS
    )
    for chart in figures.over_time(view):
        figures.figure(chart, view, UTC).to_json()
    list(figures.breakdowns(view))
    listing = RequestList(view.wanted, view.events, problems_first=True)
    return listing.page(db, None, limit=PAGE_ROWS, seconds=SEARCH_SECONDS)


def request_page(db):
    [row] = rows.newest(db, LogFilter(until=NOW - DAYS * DAY / 2, types=("call",)), limit=1)
    timeline.figure(rows.request_rows(db, row.run_id)).to_json()


def health_page(db, span):
    health = load_health(db, SETTINGS, {}, now=NOW, span=span)
    health_figures.errors(health, UTC).to_json()
    health_figures.timeline(health, UTC).to_json()


VIEWS = {
    "Log, 1 hour": partial(log_page, span=HOUR),
    "Log, 24 hours": partial(log_page, span=DAY),
    "Log, 7 days": partial(log_page, span=7 * DAY),
    "Log, 30 days": partial(log_page, span=30 * DAY),
    "Log, 30 days, errors only": partial(log_page, span=30 * DAY, failed=True),
    "Log, 30 days, one provider": partial(log_page, span=30 * DAY, providers=("provider1",)),
    "Log, 30 days, rare model and kind": partial(
        log_page, span=30 * DAY, models=(MODELS[-1],), kinds=("timeout",)
    ),
    "Log, 30 days, chain and agent": partial(
        log_page, span=30 * DAY, chains=("chain3",), agents=("coder",)
    ),
    "Log, 30 days, loops": partial(log_page, span=30 * DAY, types=("loop",)),
    "Log, 30 days, a typical user": partial(log_page, span=30 * DAY, user="user500"),
    "Log, 30 days, the busiest user": partial(log_page, span=30 * DAY, user="user0"),
    "Log, 24 hours, the busiest user": partial(log_page, span=DAY, user="user0"),
    "Log, 30 days, text that is absent": partial(log_page, span=30 * DAY, text="no such text"),
    "One request": request_page,
    "Health, 1 hour": partial(health_page, span=HOUR),
    "Health, 24 hours": partial(health_page, span=DAY),
    "Health, 7 days": partial(health_page, span=7 * DAY),
}


def seconds(action, clock=time.perf_counter):
    began = clock()
    action()
    return clock() - began


def peak_megabytes(action):
    tracemalloc.start()
    action()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def open_filled(folder, attempts):
    location = Location(folder / str(attempts))
    with closing(Database(location)) as db:
        with db.read() as connection:
            latest = connection.scalar(select(func.max(EVENTS.c.time)))
        if latest is None:
            print(f"Filled {attempts:,} attempts in {seconds(partial(fill, db, attempts)):,.0f} s")
        elif latest / MICROSECONDS < NOW - DAY:
            raise SystemExit(f"{location.home} is half filled. Delete it.")
    return Database(location)


def writer_microseconds(folder, calls=20_000, per_flush=400):
    """The process's CPU for each call's rows and rollups, at about 1,000 calls a second."""
    events = list(islice(traffic(1000 * DAYS * DAY), 2 * calls))
    with closing(Database(Location(folder))) as db, closing(LogWriter(db)) as writer:
        began = time.process_time()
        for start in range(0, len(events), 2 * per_flush):
            for event in events[start : start + 2 * per_flush]:
                writer(event)
            writer.flush()
        return (time.process_time() - began) / calls * 1e6


def report(databases, rounds, clock):
    def line(name, cells):
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    line("Attempts", [f"{size:,}" for size in databases])
    line("---", ["---:"] * len(databases))
    for name, view in VIEWS.items():
        views = [partial(view, db) for db in databases.values()]
        timed = [[seconds(one, clock) for one in views] for _ in range(rounds + 1)][1:]
        first, *rest = (statistics.median(times) for times in zip(*timed, strict=True))
        line(
            name,
            [f"{first * 1e3:.0f} ms", *(f"{t * 1e3:.0f} ms ({t / first:.1f} ×)" for t in rest)],
        )

    def exported(db):
        day = rows.scan(db, LogFilter(since=NOW - DAY))
        deque(export(day, "csv"), maxlen=0)

    for name, view in {"Log, 30 days": VIEWS["Log, 30 days"], "export of a day": exported}.items():
        peaks = [peak_megabytes(partial(view, db)) for db in databases.values()]
        line(f"Python's peak memory: {name}", [f"{peak:.1f} MB" for peak in peaks])
    line("File", [f"{Path(db.name).stat().st_size / 1e6:,.0f} MB" for db in databases.values()])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("attempts", nargs="*", type=float, default=[1e4, 1e6])
    parser.add_argument(
        "--keep", type=Path, help="a folder in which to keep and reuse the databases"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        databases = {int(size): open_filled(folder, int(size)) for size in options.attempts}
        report(databases, options.rounds, time.process_time if options.cpu else time.perf_counter)
        for db in databases.values():
            db.close()
        print(f"Writing: {writer_microseconds(Path(scratch, 'writer')):.0f} µs of CPU a call")


if __name__ == "__main__":
    main()
