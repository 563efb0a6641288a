"""The pages of the manual, and the code in them."""

from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def read(page):
    """`page` is a path, or the name of a file in docs/."""
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def fences(page, language):
    tokens = MarkdownIt().parse(read(page))
    return [token for token in tokens if token.type == "fence" and token.info == language]


def code(page, language):
    return [token.content for token in fences(page, language)]
