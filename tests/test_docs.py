"""The manual is checked against the product: its examples run, and its links lead somewhere."""

import itertools
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from collections import Counter

import pytest
import typer
from markdown_it import MarkdownIt

import atlas_core
from atlas_core import Settings, cli, testing
from atlas_core.errors import ATTEMPT_ERRORS
from atlas_core.providers.presets import PRESETS
from atlas_core.resilience.policy import CONSEQUENCES
from tests.support.manual import PAGES, ROOT, code, fences, read


def blocks(language):
    return [
        pytest.param(token.content, id=f"{page.name}:{token.map[0] + 1}")
        for page in PAGES
        for token in fences(page, language)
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


@pytest.mark.parametrize("example", blocks("toml"))
def test_a_settings_example_is_valid(example):
    tables = tomllib.loads(example)
    if tables.keys() & Settings.model_fields.keys() and "duration" not in tables:
        # A fragment may name chains that another page defines.
        chains = {key: {"models": ["sandbox/primary"]} for key in ["default", "cheap"]}
        Settings.from_dict({"chains": chains} | tables)


@pytest.mark.slow
def test_every_command_and_option_that_the_manual_shows_exists():
    shown = {
        (page.name, line)
        for page in PAGES
        for text in (*code(page, "sh"), *re.findall(r"`(atlas [^`]+)`", read(page)))
        for line in re.findall(r"(?:^|[( ])atlas( [^\n#&|>)]+)", text.replace("\\\n", ""))
        if "createdb" not in text
    }
    assert len(shown) > 30
    for page, line in shown:
        command, words = typer.main.get_command(cli.app), shlex.split(line)
        while words and words[0][0] != "-" and hasattr(command, "commands"):
            assert words[0] in command.commands, (page, line)
            command = command.commands[words.pop(0)]
        options = {"--help", *(name for option in command.params for name in option.opts)}
        assert {word.partition("=")[0] for word in words if word[:2] == "--"} <= options, page


def anchors(page):
    """As GitHub makes them: a repeated heading gets a number."""
    tokens, seen = MarkdownIt().parse(read(page)), Counter()
    for opening, heading in itertools.pairwise(tokens):
        if opening.type == "heading_open":
            slug = re.sub(r"[^\w -]", "", heading.content).lower().replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def links(page):
    for token in MarkdownIt().parse(read(page)):
        for child in token.children or ():
            target = child.attrs.get("href") or child.attrs.get("src")
            if target and not re.match(r"https?:", target):
                yield target


def resolves(target, page):
    name, _, anchor = target.partition("#")
    path = page.parent / name if name else page
    return path.exists() and (not anchor or anchor in anchors(path))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    assert [target for target in set(links(page)) if not resolves(target, page)] == []


def test_the_pages_that_the_code_names_exist():
    sources = [*ROOT.glob("atlas_core/**/*.py"), *ROOT.glob("pages/*.py"), *ROOT.glob("*.*ml")]
    named = {
        target
        for source in (*sources, *ROOT.glob("data/**/*.toml"))
        for target in re.findall(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?", read(source))
    }
    assert "docs/team.md" in named
    assert [target for target in named if not resolves(target, ROOT / "README.md")] == []


@pytest.mark.slow
def test_the_readme_leads_to_every_page_and_every_image_is_shown():
    listed = {ROOT / target.partition("#")[0] for target in links(ROOT / "README.md")}
    assert set(PAGES) - listed == {ROOT / "README.md"}
    shown = {page.parent / target for page in PAGES for target in links(page)}
    assert set(ROOT.glob("docs/images/*")) - shown == set()


@pytest.mark.slow
def test_the_generated_pages_match_the_code():
    generated = runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]()
    assert len(generated) == 2
    for page, text in generated.items():
        assert read(page) == text, "Run `python docs/generate.py`."


def test_the_reference_has_every_public_name():
    headings = set(re.findall(r"(?m)^### `(\w+)`", read("reference.md")))
    names = {*atlas_core.__all__, *testing.__all__}
    assert names - headings <= {"errors", "events", "Part", "__version__"}


def test_the_table_of_presets_is_the_code():
    rows = re.findall(r"(?m)^\| (`.+?)\|(.+?)\|(.*?)\|.*\|$", read("providers.md"))
    documented = {
        name: (protocol.strip(), re.findall(r"`(\w+)`", variables))
        for names, protocol, variables in rows
        for name in re.findall(r"`(\w+)`", names)
    }
    for name, preset in PRESETS.items():
        protocol, variables = documented[name]
        assert protocol in (preset.protocol, "by model")
        assert variables == list(preset.key_variables)


def test_the_table_of_failures_is_the_policy():
    rows = re.findall(
        r"^\| `(\w+)` \| `(\w+)` \| (\w+) \|.*\| (.+) \|$",
        read("failures.md"),
        re.MULTILINE,
    )
    assert {kind for kind, *_ in rows} == set(CONSEQUENCES)
    for kind, error, again, breaker in rows:
        policy = CONSEQUENCES[kind]
        assert error == ATTEMPT_ERRORS[kind].__name__
        assert (again != "no", "at once" in breaker) == (policy.retry, policy.opens_at_once)
        assert (policy.blames or "not counted") in breaker
