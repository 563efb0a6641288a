"""The limits on a simulation."""

from atlas_core import Settings
from atlas_core.simulation.scenario import Scenario
from atlas_core.simulation.simulator import ChainConfig, simulate
from benchmarks.limits.cases import limit

_FAULT = '[[faults]]\nfails = "server"\nshare = {}\n'


def _simulating(scenario, **tables):
    chains = {"default": {"models": ["sandbox/primary", "sandbox/backup"]}}
    config = ChainConfig(Settings.from_dict({"chains": chains, **tables}), "default")
    return lambda: simulate(config, Scenario.from_text(scenario))


@limit("Lab: requests", 12_000, 100_000, says="100,000 requests")
def requests(stack, size):
    run = _simulating(f"duration = 1e5\nrate = {size / 1e5}\n{_FAULT.format(0.1)}")
    return lambda: abs(run().requests - size) < size / 20


@limit("Lab: requests that all hang at once", 1_000, 10_000, says="", past=())
def crowd(stack, size):
    bursts = f"bursts = {{ requests = {size}, every = 1e5 }}"
    run = _simulating(f'duration = 1\nrate = 0\n{bursts}\n[[faults]]\nfails = "hang"')
    return lambda: run().requests == size


@limit("Lab: attempts", 1_000_000, says="1,000,000 attempts", past=(1_000_002, 10**12))
def attempts(stack, size):
    run = _simulating(
        f"duration = 1\nrate = 0\nlatency = 0.001\nbursts = {{ requests = 1, every = 9 }}\n"
        f"{_FAULT.format(1)}",
        retry={"max_attempts": size // 2, "base_delay": 0, "jitter": 0},
    )
    return lambda: run().attempts == size


@limit("Lab: seconds simulated", 12_000, 604_800, says="604800")
def duration(stack, size):
    run = _simulating(f"duration = {size}\nrate = 0.01")
    return lambda: run().share_answered == 1


@limit("Lab: faults in a scenario", 20, 100, says="100 items")
def faults(stack, size):
    run = _simulating("rate = 10\n" + _FAULT.format(0.001) * size)
    return lambda: run().failed_attempts > 0
