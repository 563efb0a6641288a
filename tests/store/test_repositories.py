import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest
import time_machine

from atlas_core.errors import SettingsConflictError, SettingsError, StorageError
from atlas_core.records.operations import Drain
from atlas_core.resilience import state
from atlas_core.resilience.state import BreakerKey, BreakerState
from atlas_core.settings import Settings
from atlas_core.store import audit
from atlas_core.store.breakers import BreakerRows
from atlas_core.store.conversations import Conversations
from atlas_core.store.database import Database
from atlas_core.store.drains import Drains
from atlas_core.store.keys import ProviderKeys
from atlas_core.store.leases import Lease
from atlas_core.store.settings import SettingsHistory

KEY = "a-provider-key-0123456789"


def attempts(number):
    return Settings.from_dict({"retry": {"max_attempts": number}})


def together(location, action, count=6):
    """`action(db, number)` at once, each on a database object of its own, as processes would."""
    databases = [Database(location) for _ in range(count)]
    with ThreadPoolExecutor(count) as pool:
        results = list(pool.map(action, databases, range(count)))
    for db in databases:
        db.close()
    return results


def test_revisions_are_numbered_and_audited(database):
    history = SettingsHistory(database)
    assert history.latest_number() == 0
    first = history.save(attempts(2), author="ana", base=0, note="First")
    second = history.save(attempts(3), author="bo", base=None)
    assert (history.get(1), history.recent(5)) == (first, [second, first])
    assert history.in_force_at(first.time) == first
    assert history.in_force_at(first.time - 1) is None
    assert history.between(first.time, second.time) == [first]
    newest, oldest = audit.entries(database)
    assert (newest.author, newest.subject, newest.detail) == (
        "bo",
        "revision 2",
        "retry.max_attempts",
    )
    assert audit.entries(database, before=newest.id) == [oldest]
    with pytest.raises(SettingsError, match="no revision 3"):
        history.get(3)


def test_of_saves_from_one_base_only_one_is_kept(database, location):
    def save(db, number):
        try:
            return SettingsHistory(db).save(attempts(number + 1), author="ana", base=0)
        except SettingsConflictError:
            return None

    assert list(filter(None, together(location, save))) == SettingsHistory(database).recent()
    assert len(audit.entries(database)) == 1


def test_nul_and_lone_surrogates_break_nothing(database):
    settings = Settings.from_dict(
        {"agents": {"a": {"chain": "sandbox/m", "instructions": "a\x00b"}}}
    )
    SettingsHistory(database).save(settings, author="a\x00", base=0, note="\ud800")
    saved = SettingsHistory(database).get(1)
    assert (saved.settings, saved.author, saved.note) == (settings, "a\ufffd", "\ufffd")


def test_a_key_is_kept_for_its_address_until_it_is_deleted(database):
    keys = ProviderKeys(database)
    versions = [keys.version()]
    for change in (
        partial(keys.set, "a", "http://one", "old"),
        partial(keys.set, "a", "http://one", KEY),
        partial(keys.set, "b", "http://two", "other"),
        partial(keys.delete, "b"),
    ):
        change(author="ana")
        versions.append(keys.version())
    assert keys.load() == {("a", "http://one"): KEY}
    assert len(set(versions)) == 5
    assert len(audit.entries(database)) == 4
    assert KEY not in repr(audit.entries(database))


def test_a_key_is_in_no_file_and_needs_its_secret_key(sqlite_location, home):
    with closing(Database(sqlite_location)) as db:
        ProviderKeys(db).set("a", "http://one", KEY, author="ana")
        assert not any(KEY.encode() in path.read_bytes() for path in home.iterdir())
    with pytest.raises(StorageError, match="secret key is not the one"):
        Database(replace(sqlite_location, secret_key="x" * 32))


def test_a_lost_secret_key_is_not_replaced_by_a_failed_start(sqlite_location, home):
    with closing(Database(sqlite_location)) as db:
        ProviderKeys(db).set("a", "http://one", KEY, author="ana")
    saved = (home / "secret.key").rename(home / "saved.key")
    with pytest.raises(StorageError, match=r"restore secret\.key"):
        Database(sqlite_location)
    assert not (home / "secret.key").exists()
    saved.rename(home / "secret.key")
    with closing(Database(sqlite_location)) as db:
        assert list(ProviderKeys(db).load().values()) == [KEY]


def test_one_of_many_claims_a_breakers_probe(database, location):
    key = BreakerKey("a/m", "identity")
    BreakerRows(database).update(
        key, lambda _: BreakerState(5, opened_at=1.8e9 + 0.1, kind="server")
    )

    def claim(db, number):
        transition = partial(state.claimed, prober=str(number), now=1.9e9, opened_at=1.8e9 + 0.1)
        return BreakerRows(db).update(key, transition).prober == str(number)

    assert sum(together(location, claim)) == 1
    assert BreakerRows(database).load()[key].status(1.9e9) == "half_open"
    BreakerRows(database).update(key, state.closed)
    assert BreakerRows(database).load() == {}


def test_failures_counted_together_on_a_new_breaker_all_count(database, location):
    failed = partial(state.failed, threshold=100, opening=BreakerState())
    together(location, lambda db, _: BreakerRows(db).update(BreakerKey("a"), failed))
    assert BreakerRows(database).load()[BreakerKey("a")].failures == 6


def test_a_drain_lasts_until_it_expires_or_is_lifted(database):
    drains = Drains(database)
    drains.set("a", reason="First", until=5.0, author="ana")
    drains.set("a", reason="Outage", until=10.0, author="bo")
    drains.set("b/m", reason="Retired", until=None, author="ana")
    assert drains.active(9.0)["a"] == Drain("a", "Outage", 10.0, "bo")
    assert list(drains.active(10.0)) == ["b/m"]
    drains.lift("b/m")
    assert drains.active(10.0) == {}


def test_one_of_many_gets_a_lease(location):
    assert sum(together(location, lambda db, _: Lease(db, "job", seconds=10).acquire(0.0))) == 1


def test_a_lease_passes_on_when_it_expires_or_is_released(database):
    first, second = (Lease(database, "job", seconds=10) for _ in range(2))
    assert first.acquire(0.0) and first.acquire(8.0)
    second.release()
    assert not second.acquire(17.0)
    assert second.acquire(18.0) and not first.acquire(19.0)
    second.release()
    assert first.acquire(19.0)


def test_a_dead_holders_lease_passes_on_after_the_clock_steps_back(database):
    dead, other = (Lease(database, "job", seconds=10) for _ in range(2))
    assert dead.acquire(7200.0) and not other.acquire(7195.0)
    assert other.acquire(3600.0)


def test_a_dead_runs_conversation_is_free_after_the_clock_steps_back(database):
    claim = partial(Conversations(database).claim, "ana", "talk", agent="assistant", title="Hi")
    assert claim("dead") and not claim("too soon")
    with time_machine.travel(time.time() - 3600):
        assert claim("next") and not claim("too soon")
