"""Makes `os.fork` safe, for gunicorn's preload, Celery's prefork and `multiprocessing`.

A child gets a copy of memory and of open files, but only the thread that forked. So a fork first
waits until no other thread is in a `no_fork` block, and then has each database close its
connections. Afterwards the child starts its own threads and connections when it first needs them.
"""

import ctypes
import multiprocessing
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from atlas_core.errors import AtlasError

Owner = TypeVar("Owner")

# A block that is about to begin waits only this long for a pending fork. Its thread may hold a lock
# that another block needs in order to end.
_YIELD_SECONDS = 1.0
#: Linux's PF_FORKNOEXEC: the process was forked, and has not started another program since.
_FORKED_FLAG = 0x40

#: Set in a task whose forks only start another program, which needs none of this. uvloop runs the
#: hooks for those too, and its whole loop would wait for the other threads' queries.
starts_programs = ContextVar("starts_programs", default=False)

_before: WeakKeyDictionary[Any, Callable[[Any], object]] = WeakKeyDictionary()
_in_child: WeakKeyDictionary[Any, Callable[[Any], object]] = WeakKeyDictionary()


def _began_as_fork() -> bool:
    """Whether this process is a fork. No hook has run if it imported Atlas after the fork."""
    with suppress(OSError):
        fields = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
        return bool(int(fields[6]) & _FORKED_FLAG)
    return False


class _ForkLock:
    """A readers-writer lock: any number of `with` blocks, or one fork. Blocks may nest."""

    def __init__(self) -> None:
        self.process = os.getpid()
        self.was_forked = _began_as_fork()
        self._changed = threading.Condition()
        self._depths: Counter[int] = Counter()
        self._pending = 0
        self._prepared = False

    def __enter__(self) -> None:
        thread = threading.get_ident()
        with self._changed:
            if self._pending and thread not in self._depths:
                self._changed.wait_for(lambda: not self._pending, _YIELD_SECONDS)
            self._depths[thread] += 1

    def __exit__(self, *_: object) -> None:
        thread = threading.get_ident()
        with self._changed:
            self._depths[thread] -= 1
            if not self._depths[thread]:
                del self._depths[thread]
                if self._pending:
                    self._changed.notify_all()

    def before_fork(self) -> None:
        if starts_programs.get():
            return
        self._changed.acquire()
        self._pending += 1
        try:
            self._changed.wait_for(lambda: self._depths.keys() <= {threading.get_ident()})
        finally:
            self._pending -= 1
        _call_all(_before)
        self._prepared = True

    def after_fork_in_parent(self) -> None:
        if starts_programs.get():
            return
        self._prepared = False
        self._changed.notify_all()
        self._changed.release()

    def after_fork_in_child(self) -> None:
        if not self._prepared:  # Some servers run only this hook. `check` then refuses.
            return
        self._changed, self._pending, self._prepared = threading.Condition(), 0, False
        self.process, self.was_forked = os.getpid(), True
        _call_all(_in_child)
        if sys.version_info < (3, 12):
            _unlock_cached_properties()


#: `with no_fork:` surrounds work that a child must not inherit half done.
no_fork = _ForkLock()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=no_fork.before_fork,
        after_in_parent=no_fork.after_fork_in_parent,
        after_in_child=no_fork.after_fork_in_child,
    )


def before_fork(owner: Owner, hook: Callable[[Owner], object]) -> None:
    """Call `hook(owner)` before every fork, for as long as `owner` lives."""
    with no_fork:
        _before[owner] = hook


def in_child(owner: Owner, hook: Callable[[Owner], object]) -> None:
    """Call `hook(owner)` in the child after every fork, for as long as `owner` lives."""
    with no_fork:
        _in_child[owner] = hook


def forget(owner: object) -> None:
    """Remove the hooks of an owner that is closed."""
    with no_fork:
        _before.pop(owner, None)
        _in_child.pop(owner, None)


def never_finalize(inherited: object) -> None:
    """Keep a parent's object alive in the child, even through the interpreter's exit.

    An event loop's selector is shared with the parent. If the child's copies of the connections
    closed themselves, the parent's loop would stop getting their data.
    """
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))


def check() -> None:
    """Raise `AtlasError` in a child that has inherited a database with no hook being run."""
    if not _before:
        no_fork.process = os.getpid()
    elif no_fork.process != os.getpid():
        raise AtlasError(
            "This process was forked from one with an open Atlas, by a server that bypasses "
            "Python's fork hooks. With uWSGI, set py-call-fork-hooks or lazy-apps."
        )


def is_worker() -> bool:
    """Whether this is a child process, which its parent may end without running `atexit`."""
    return no_fork.was_forked or multiprocessing.parent_process() is not None


def _unlock_cached_properties() -> None:
    """Replace Python 3.11's lock of each `cached_property`, which a parent's thread may hold."""
    modules = [module for name, module in sys.modules.items() if name.startswith("atlas_core.")]
    classes = {v for module in modules for v in vars(module).values() if isinstance(v, type)}
    for cls in classes:
        for member in vars(cls).values():
            if isinstance(member, cached_property):
                vars(member)["lock"] = threading.RLock()


def _call_all(hooks: WeakKeyDictionary[Any, Callable[[Any], object]]) -> None:
    for owner, hook in list(hooks.items()):
        hook(owner)
