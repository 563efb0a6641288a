"""The manual is checked against the product: its examples run, and its links lead somewhere."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from atlas_core import Settings
from atlas_core.errors import ATTEMPT_ERRORS
from atlas_core.resilience.policy import CONSEQUENCES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(language):
    return [
        pytest.param(token.content, id=f"{page.name}:{token.map[0] + 1}")
        for page in PAGES
        for token in MarkdownIt().parse(read(page))
        if token.type == "fence" and token.info == language
    ]


@pytest.mark.parametrize("example", blocks("python"))
def test_a_python_example_runs(example, tmp_path):
    script = tmp_path / "test_example.py"
    script.write_text(example, encoding="utf-8")
    is_test = re.search(r"^(async )?def test_", example, re.MULTILINE)
    runner = ["-m", "pytest", "-q", "--asyncio-mode=auto"] if is_test else []
    done = subprocess.run(
        [sys.executable, *runner, script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", read(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", read(path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_generated_pages_match_the_code():
    generated = runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]()
    assert len(generated) == 2
    for page, text in generated.items():
        assert read(page) == text, "Run `python docs/generate.py`."


def test_the_example_settings_are_valid():
    example = re.search(r"```toml\n(.*?)```", read(ROOT / "docs/settings.md"), re.DOTALL)[1]
    assert Settings.from_text(example).chains["default"].retry.max_attempts == 3


def test_the_table_of_failures_is_the_policy():
    rows = re.findall(
        r"^\| `(\w+)` \| `(\w+)` \| (\w+) \|.*\| (.+) \|$",
        read(ROOT / "docs/failures.md"),
        re.MULTILINE,
    )
    assert {kind for kind, *_ in rows} == set(CONSEQUENCES)
    for kind, error, again, breaker in rows:
        policy = CONSEQUENCES[kind]
        assert error == ATTEMPT_ERRORS[kind].__name__
        assert (again != "no", "at once" in breaker) == (policy.retry, policy.opens_at_once)
        assert (policy.blames or "not counted") in breaker
