"""Fuzzes the readers of providers' replies, clients' requests and settings files with atheris.

    python -m benchmarks.fuzz                        # every target, two minutes each
    python -m benchmarks.fuzz gemini --seconds 600

Any bytes must give a typed error or a usable result; replies.py, requests.py and files.py in
tests/robustness say exactly what.
An input that does not is saved as TARGET-crash-… in the current folder, and the exit status is 1.
"""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from random import Random

import atheris

_COVERED = {"providers", "gateway", "importer", "settings", "calls", "messages"}


def _other_modules():
    """atheris includes whole top-level packages, and excludes only single modules."""
    root = Path(__file__).parent.parent
    files = (file.relative_to(root).with_suffix("") for file in root.glob("atlas_core/**/*.py"))
    return [".".join(file.parts) for file in files if file.parts[1] not in _COVERED]


# Only the processes that fuzz need it, and it makes imports slow.
_instrumented = atheris.instrument_imports(include=["atlas_core"], exclude=_other_modules())

with _instrumented if "--corpus" in " ".join(sys.argv) else nullcontext():
    from tests.robustness import files, replies, requests

    # Each loads its protocol's modules, which must happen here for them to be instrumented.
    SEEDS = {name: each.seeds(name) for each in (replies, requests, files) for name in each.TARGETS}
    SEEDS[requests.RELAYED] = requests.seeds(requests.RELAYED)


def mutate(mutated, data, size, seed):
    dice = Random(seed)
    return atheris.Mutate(data, size) if dice.random() < 0.4 else mutated(data, dice)[:size]


def _check_and_mutation(target):
    if target in files.TARGETS:
        return files.TARGETS[target], files.mutated
    if target in replies.TARGETS:
        check, mutated = replies.TARGETS[target], replies.mutated
    elif target == requests.RELAYED:
        check, mutated = requests.GatewayBench().check_relayed, requests.mutated_reply
    else:
        check, mutated = partial(requests.GatewayBench().check, target), requests.mutated
    loop = asyncio.new_event_loop()
    return lambda data: loop.run_until_complete(check(data)), mutated


def fuzz(target, seconds, seed, corpus):
    """It ends the process."""
    for number, data in enumerate(SEEDS[target]):
        Path(corpus, str(number)).write_bytes(data)
    # libFuzzer passes over hidden folders.
    os.environ["ATLAS_HOME"] = str(Path(corpus, ".home"))
    os.environ.pop("ATLAS_DATABASE_URL", None)
    check, mutated = _check_and_mutation(target)

    def test(data):
        check(data)  # libFuzzer would give a meaning to its result.

    options = [f"-max_total_time={seconds}", f"-artifact_prefix={target}-", f"-seed={seed}"]
    options += ["-max_len=16384", "-timeout=10", "-rss_limit_mb=1024", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], corpus, *options], test, custom_mutator=partial(mutate, mutated))
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("target", nargs="?", choices=list(SEEDS))
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--corpus", help="Fuzz in this process, and keep the inputs in this folder."
    )
    options = parser.parse_args()
    if options.corpus and options.target:
        fuzz(options.target, options.seconds, options.seed, options.corpus)
    failed = False
    for target in [options.target] if options.target else SEEDS:
        with tempfile.TemporaryDirectory() as corpus:
            command = [sys.executable, "-m", "benchmarks.fuzz", target, "--corpus", corpus]
            command += [f"--seconds={options.seconds}", f"--seed={options.seed}"]
            done = subprocess.run(command, capture_output=True)
        lines = (done.stderr + done.stdout).decode(errors="replace").splitlines()
        failed |= done.returncode != 0
        shown = lines[-60:] if done.returncode else [line for line in lines if "\tDONE" in line]
        print(target, *shown, sep="\n    ", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
