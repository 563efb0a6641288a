"""The manual is checked against the product: its examples run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
import tomli_w
from markdown_it import MarkdownIt
from pydantic import BaseModel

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


def tables_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from tables_in(inner)


def reference(table, path=(), seen=None):
    """(heading, row) for every key of the settings; a table that recurs is given once."""
    seen = set() if seen is None else seen
    for name, field in table.model_fields.items():
        if not any(tables_in(field.annotation)):
            default = field.get_default(call_default_factory=True)
            written = "" if default is None or field.is_required() else toml(default)
            shown = "required" if field.is_required() else written and f"`{written}`"
            yield f"[{'.'.join(path)}]", f"| `{name}` | {shown} | {field.description} |"
    inner = {
        nested: (*path, name, *["NAME"] * bool(getattr(field.annotation, "__origin__", 0) is dict))
        for name, field in table.model_fields.items()
        for nested in tables_in(field.annotation)
        if nested not in seen
    }
    seen.update(inner)
    for nested, where in inner.items():
        yield from reference(nested, where, seen)


def toml(value):
    return re.sub(r",?\n *", "", tomli_w.dumps({"v": value}).removeprefix("v = "))


def test_the_settings_reference_has_every_key_with_its_default_and_no_other():
    documented, heading = [], ""
    for line in read(ROOT / "docs/settings.md").partition("## Reference")[2].splitlines():
        if line.startswith("### "):
            heading = line.removeprefix("### ").strip("`")
        elif line.startswith("| `"):
            documented.append((heading, line))
    assert documented == list(reference(Settings))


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
