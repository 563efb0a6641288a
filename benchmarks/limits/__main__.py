"""Every stated limit, tried at ten times the usual size, at the limit and past it.

    python -m benchmarks.limits               # all of them
    python -m benchmarks.limits Gateway Lab   # those whose name has one of these words

Each trial has a process of its own, with caps on its memory and time, so it needs Linux. Within a
limit the result must be right; past it comes a short refusal that names the limit. The peak is
that of the trial's largest process, with the input and the scripted provider.
"""

import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack, suppress

from atlas_core.errors import AtlasError, ProviderError
from benchmarks.limits import calls, chat, files, gateway, lab, pools, tools  # noqa: F401
from benchmarks.limits.cases import LIMITS, MIB, Refused

MEMORY = 3 * 1024 * MIB
CPU_SECONDS = 120
#: For a trial that hangs. On a busy machine, the others take longer than their CPU time.
SECONDS = 600
_LONGEST_ERROR = 1_000


def _try(limit, size, home, pipe):
    os.setpgrp()
    os.environ.pop("ATLAS_DATABASE_URL", None)
    os.environ |= {"ATLAS_HOME": home, "no_proxy": "127.0.0.1"}
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    with ExitStack() as stack:
        attempt = limit.prepare(stack, size)
        began = time.monotonic()
        outcome = _outcome(limit, attempt)
        seconds = time.monotonic() - began
    peaks = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    pipe.send((outcome, seconds, max(peak.ru_maxrss for peak in peaks) // 1024))


def _outcome(limit, attempt):
    try:
        return "right" if attempt() else "a wrong result"
    except (AtlasError, Refused) as refusal:
        said = f"{refusal} {refusal.provider_message if isinstance(refusal, ProviderError) else ''}"
        is_short = isinstance(refusal, Refused) or len(str(refusal)) <= _LONGEST_ERROR
        is_clear = limit.says and limit.says in said and is_short
        return "refused" if is_clear else f"refused with {said[:300]!r}"
    except Exception:
        return traceback.format_exc()[-1500:]


def trial(limit, size):
    """Its outcome, its seconds and its peak in MiB."""
    context = multiprocessing.get_context("fork")
    results, pipe = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as home:
        process = context.Process(target=_try, args=(limit, size, home, pipe))
        process.start()
        process.join(SECONDS)
        status = process.exitcode
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.join()
    if results.poll():
        return results.recv()
    is_late = status in (None, -signal.SIGKILL)
    return "over the cap on time" if is_late else f"ended with status {status}", 0, 0


def main(words):
    failures = 0
    for limit in LIMITS:
        if words and not any(word in limit.name for word in words):
            continue
        print(limit.name, flush=True)
        for size in (*limit.within, *limit.past):
            outcome, seconds, peak = trial(limit, size)
            failed = outcome != ("right" if size in limit.within else "refused")
            failures += failed
            verdict = f"FAILED: {outcome}" if failed else outcome
            print(f"  {size:>18,} {seconds:7.2f} s {peak:6,} MiB  {verdict}", flush=True)
    sys.exit(f"{failures} trials failed." if failures else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
