"""Sorts the tests: by their fixtures, path and code. Mark other slow ones by hand."""

import pytest

MARKERS = {
    "browser": "drives Chromium",
    "server": "starts a server program: PostgreSQL, nginx, llama.cpp or `atlas serve`",
    "slow": "starts processes, draws pages, waits in real time or computes for seconds",
    "integration": "runs an engine, the simulator, a database or a mock server in its process",
    "quick": "has none of the other marks",
}
BY_FIXTURE = {
    "browser": "browser",
    "programs": "server",
    "postgres_server": "server",
    "serve_atlas": "server",
    "serve_mcp": "server",
    "open_page": "slow",
    "run_script": "slow",
    "start_callers": "slow",
}
INTEGRATION_FIXTURES = {
    *("serve_provider", "serve_gateway", "site"),
    *("virtual", "billed", "location", "sqlite_location"),
}
INTEGRATION_PATHS = (
    "tests/monitoring/alerts/test_services.py",
    "tests/services/test_settings_file.py",
    "tests/simulation/test_attempter.py",
    "tests/simulation/test_simulator.py",
)
#: A test whose own code uses one of these names starts a process.
STARTS_A_PROCESS = {"run_atlas", "subprocess", "python"}
SLOW_PATHS = (
    "tests/agents/tools/test_run_tests.py",
    "tests/agents/tools/test_servers.py",
    "tests/benchmarks/",
    "tests/cli/",
    "tests/engine/test_outages_load.py",
    "tests/gateway/test_limits.py",
    "tests/robustness/",
    "tests/simulation/test_search.py",
    "tests/store/log/test_queries.py",
    "tests/team/",
)


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in BY_FIXTURE.keys() & item.fixturenames:
            item.add_marker(BY_FIXTURE[fixture])
        starts_a_process = STARTS_A_PROCESS.intersection(item.function.__code__.co_names)
        if starts_a_process or item.nodeid.startswith(SLOW_PATHS):
            item.add_marker("slow")
        if not any(map(item.get_closest_marker, MARKERS)):
            by_fixture = INTEGRATION_FIXTURES.intersection(item.fixturenames)
            integration = by_fixture or item.nodeid.startswith(INTEGRATION_PATHS)
            item.add_marker("integration" if integration else "quick")
