"""The limits on a LiteLLM file, and on the documents that people attach."""

import os
import zipfile
from io import BytesIO
from pathlib import Path

from atlas_core.importer import import_litellm
from atlas_core.services.chat.documents import read_document
from benchmarks.limits.cases import MIB, limit
from tests.support.documents import docx, pdf

_MEMBER = "word/document.xml"


def _deployment(name, model="openai/gpt-5"):
    return f"- {{model_name: {name}, litellm_params: {{model: {model}}}}}\n"


_ONE_MODEL = f"model_list:\n{_deployment('chat')}"


def _importing(text, included=()):
    """A function that imports the file, and returns its chains."""
    folder = Path(os.environ["ATLAS_HOME"])
    for name, content in (("config.yaml", text), *included):
        (folder / name).write_text(content)
    return lambda: import_litellm(folder / "config.yaml", {}).settings.chains


@limit("LiteLLM file: bytes", MIB, says="limit of 1,048,576 bytes")
def litellm_bytes(stack, size):
    chains = _importing((_ONE_MODEL + "# A comment.\n" * size)[:size])
    return lambda: "chat" in chains()


@limit("LiteLLM file: deployments", 200, 2_000, says="limit of 2,000 entries", past=(2_001, 15_000))
def deployments(stack, size):
    entries = (_deployment(f"m{number // 2}", f"openai/m{number}") for number in range(size))
    chains = _importing("model_list:\n" + "".join(entries))
    return lambda: len(chains().keys() - {"default"}) == size // 2


@limit("LiteLLM file: wildcards", 100, says="limit of 100 wildcards")
def wildcards(stack, size):
    chains = _importing(_ONE_MODEL + "".join(_deployment(f"p{n}/*", "groq/*") for n in range(size)))
    return lambda: "chat" in chains()


@limit("LiteLLM file: files", 100, says="over 100 files")
def includes(stack, size):
    files = [(f"{n}.yaml", f"model_list:\n{_deployment(f'm{n}')}") for n in range(1, size)]
    chains = _importing(f"{_ONE_MODEL}include: {[name for name, _ in files]}", files)
    return lambda: len(chains().keys() - {"default"}) == size


@limit("LiteLLM file: tenfold aliases", 4, says="limit of 200,000 values", past=(5, 50))
def aliases(stack, size):
    levels = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(size))
    chains = _importing(f"{_ONE_MODEL}a0: &a0 [x, y]\n{''.join(levels)}")
    return lambda: "chat" in chains()


@limit("LiteLLM file: levels", 64, says="more than 64 levels", past=(65, 100_000))
def levels(stack, size):
    chains = _importing(f"{_ONE_MODEL}other: {'[' * size}{']' * size}")
    return lambda: "chat" in chains()


@limit("LiteLLM file: models that all fall back on each other", 30, says="limit", past=(300,))
def fallbacks(stack, size):
    names = [f"m{number}" for number in range(size)]
    models = "".join(_deployment(name, f"openai/{name}") for name in names)
    rules = ", ".join(f"{{{name}: *all}}" for name in names)
    text = f"model_list:\n{models}all: &all {names}\nrouter_settings: {{fallbacks: [{rules}]}}"
    chains = _importing(text)
    return lambda: len(chains()["m0"].models) == size


@limit("Document: characters", 4_000_000, says="over 4,000,000 characters")
def characters(stack, size):
    return lambda: len(read_document("a.txt", b"x" * size).data) == size


@limit("Document: pages of a PDF", 1_000, says="over 1,000 pages")
def pages(stack, size):
    data = pdf(*["Text"] * size)
    return lambda: read_document("a.pdf", data).extracted_text.count("Text") == size


@limit("Document: MiB of a Word file's markup", 10, 99, says="over 100 MiB", past=(101, 1_000))
def word_markup(stack, size):
    """Empty paragraphs, of which a small file can hold millions."""
    start, _, end = zipfile.ZipFile(BytesIO(docx("Text"))).read(_MEMBER).partition(b"</w:body>")
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as file, file.open(_MEMBER, "w") as xml:
        xml.write(start)
        for _ in range(size):
            xml.write((b'<w:p><w:pPr><w:jc w:val="left"/></w:pPr></w:p>'.ljust(64)) * (MIB // 64))
        xml.write(b"</w:body>" + end)
    return lambda: read_document("a.docx", packed.getvalue()).data.startswith(b"Text")
