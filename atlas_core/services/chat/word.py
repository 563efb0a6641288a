"""Reads the text of a Word file as a stream, since a tree of its XML takes 50 times its size."""

import io
import zipfile
from typing import NoReturn
from xml.parsers import expat

from atlas_core.common.limits import MIB

#: As Word saves it by default, and as "Strict Open XML".
_NAMESPACES = (
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "http://purl.oclc.org/ooxml/wordprocessingml/main",
)
_COMPATIBILITY = "http://schemas.openxmlformats.org/markup-compatibility/2006"
_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011", "p": "\n\n"}
#: What each element adds to the text, at its end.
_ADDED = {f"{space} {name}": sign for space in _NAMESPACES for name, sign in _SIGNS.items()}
_TEXT = {f"{space} t" for space in _NAMESPACES}
#: Tab stops, the old place of moved text, and the first of the two copies of a text box.
_SKIPPED = {f"{space} {name}" for space in _NAMESPACES for name in ("pPr", "moveFrom", "del")}
_SKIPPED.add(f"{_COMPATIBILITY} Choice")
# The parser keeps every open element, every name and the whole of one tag in memory.
_MOST_LEVELS, _MOST_NAMES, _TAG_BYTES = 1_000, 10_000, 8 * MIB


def word_text(archive: zipfile.ZipFile) -> str:
    """The paragraphs of the document's body, tables and text boxes.

    Raises ValueError, KeyError or an error of the XML parser or the archive for any other file.
    """
    reader = _WordReader()
    _parse(archive, _main_part(archive), reader)
    return reader.text.getvalue()


def _main_part(archive: zipfile.ZipFile) -> str:
    """Word for the web, for one, calls it document2.xml."""
    reader = _WordReader()
    if "_rels/.rels" in archive.namelist():
        _parse(archive, "_rels/.rels", reader)
    if not reader.main_part.startswith("word/"):
        raise ValueError("It is another kind of Office file.")
    return reader.main_part


class _WordReader:
    def __init__(self) -> None:
        self.text = io.StringIO()
        self.main_part = "word/document.xml"
        self._open: list[str] = []
        self._skipping = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._open.append(name)
        if len(self._open) > _MOST_LEVELS:
            _refuse()
        if name in _SKIPPED:
            self._skipping += 1
        elif attributes.get("Type", "").endswith("/officeDocument"):
            self.main_part = attributes["Target"].lstrip("/")

    def end(self, name: str) -> None:
        self._open.pop()
        if name in _SKIPPED:
            self._skipping -= 1
        elif not self._skipping and name in _ADDED:
            self.text.write(_ADDED[name])

    def characters(self, text: str) -> None:
        if not self._skipping and self._open[-1] in _TEXT:
            self.text.write(text)


def _parse(archive: zipfile.ZipFile, member: str, reader: _WordReader) -> None:
    names: dict[str, str] = {}
    parser = expat.ParserCreate(namespace_separator=" ", intern=names)
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.CharacterDataHandler = reader.characters
    parser.StartDoctypeDeclHandler = _refuse  # Its entities could multiply the text.
    parser.StartNamespaceDeclHandler = lambda *_: None  # So that prefixes count as names.
    with archive.open(member) as xml:
        while chunk := xml.read(MIB):
            parser.Parse(chunk)
            if len(names) > _MOST_NAMES or xml.tell() - parser.CurrentByteIndex > _TAG_BYTES:
                _refuse()
    parser.Parse(b"", True)


def _refuse(*_: object) -> NoReturn:
    raise ValueError("No word processor writes such XML.")
