"""Reads the documents that people attach to a message."""

import io
import logging
import zipfile

import pypdf

from atlas_core.common import limits
from atlas_core.errors import InvalidRequestError
from atlas_core.messages import Document
from atlas_core.services.chat.word import word_text

PDF_PAGES = 1_000
DOCUMENT_CHARACTERS = 4_000_000
_UNPACKED_BYTES = 100 * limits.MIB
#: Word's format before 2007, and the wrapping of a newer file that has a password.
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
_KINDS = "Attach text, a PDF, a Word file (.docx) or an image"

# It warns of every flaw that it mends, with pieces of the file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


class _UnreadableError(Exception):
    """Says what is wrong with a file, after its name."""


def read_document(name: str, data: bytes) -> Document:
    """A PDF with its text, or the text of any other document. It goes by the content.

    Raises `InvalidRequestError`, which names the file and the cause.
    """
    try:
        if len(data) > limits.ATTACHMENT_BYTES:
            raise _UnreadableError(f"is over {limits.ATTACHMENT_BYTES // limits.MIB} MiB")
        if data.lstrip().startswith(b"%PDF-"):
            return Document(data, name=name, extracted_text=_checked(_pdf_text(data)))
        if data.startswith(_COMPOUND_FILE):
            raise _UnreadableError("has a password, or is in an old Office format. Save it anew")
        text = _word_text(data) if data.startswith(b"PK\x03\x04") else _plain_text(data)
        return Document(_checked(text).encode(errors="replace"), "text/plain", name=name)
    except _UnreadableError as error:
        raise InvalidRequestError(f"{name} {error}.") from None


def _checked(text: str) -> str:
    if not text.strip():
        raise _UnreadableError("has no text")
    if len(text) > DOCUMENT_CHARACTERS:
        raise _UnreadableError(f"has over {DOCUMENT_CHARACTERS:,} characters. Attach a part of it")
    return text


def _plain_text(data: bytes) -> str:
    text = io.StringIO(Document(data, "text/plain").text, newline=None).read()
    if "\0" in text or text.count("\ufffd") > data.count("\ufffd".encode()):
        raise _UnreadableError(f"is not UTF-8 text. {_KINDS}; save other text as UTF-8 first")
    return text


def _pdf_text(data: bytes) -> str:
    pages: list[str] = []
    try:
        reader, size = pypdf.PdfReader(io.BytesIO(data)), 0
        if len(reader.pages) > PDF_PAGES:
            raise _UnreadableError(f"has over {PDF_PAGES:,} pages. Attach a part of it")
        for page in reader.pages:
            pages.append(page.extract_text())
            if (size := size + len(pages[-1])) > DOCUMENT_CHARACTERS:
                break
    except pypdf.errors.FileNotDecryptedError:
        raise _UnreadableError("has a password. Attach a copy without one") from None
    except _UnreadableError:
        raise
    except Exception:  # A damaged file can raise anything from the parser.
        raise _UnreadableError("is a damaged PDF. Save or download it again") from None
    if not any(map(str.strip, pages)):
        raise _UnreadableError("has no text, so it may be a scan. Attach its pages as images")
    return "\n\n".join(pages)


def _word_text(data: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) <= _UNPACKED_BYTES:
                return word_text(archive)
    except Exception:  # As for a PDF.
        raise _UnreadableError(f"is no Word file, or a damaged one. {_KINDS}") from None
    raise _UnreadableError(f"unpacks to over {_UNPACKED_BYTES // limits.MIB} MiB")
