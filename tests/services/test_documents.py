"""Documents as people attach them."""

import io
import zipfile

import pytest

from atlas_core import errors
from atlas_core.services.chat.documents import DOCUMENT_CHARACTERS, PDF_PAGES, read_document
from tests.support.documents import docx, pdf

CSV = "name,price\nCafé,3 €\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_alike_however_it_was_saved(encoding, line_end):
    data = CSV.replace("\n", line_end).encode(encoding)
    assert read_document("menu.csv", data).text == CSV


def test_a_word_file_gives_its_text_with_its_tables():
    assert read_document("plan", docx("Ship on Friday")).text.strip() == "Ship on Friday"


def test_a_word_file_gives_what_its_reader_sees_and_each_text_once():
    compatibility = "http://schemas.openxmlformats.org/markup-compatibility/2006"
    box = "<w:txbxContent><w:p><w:r><w:t>Box</w:t></w:r></w:p></w:txbxContent>"
    markup = (
        "One</w:t><w:tab/><w:t>&lt;two&gt;</w:t><w:br/></w:r>"
        '<w:pPr><w:tabs><w:tab w:pos="720"/></w:tabs></w:pPr>'
        "<w:del><w:r><w:delText>deleted</w:delText></w:r></w:del>"
        "<w:moveFrom><w:r><w:t>moved</w:t></w:r></w:moveFrom>"
        f'<w:r><w:instrText>PAGE</w:instrText><c:AlternateContent xmlns:c="{compatibility}">'
        f"<c:Choice>{box}</c:Choice><c:Fallback>{box}</c:Fallback></c:AlternateContent><w:t>End"
    )
    assert read_document("plan", docx(markup)).text == "One\t<two>\nBox\n\nEnd\n\n"


def test_a_word_files_text_is_where_its_relationships_say():
    data = io.BytesIO(docx("Found", member="word/document2.xml"))
    with zipfile.ZipFile(data, "a") as archive:
        main = '<Relationship Type="x/officeDocument" Target="/word/document2.xml"/>'
        archive.writestr("_rels/.rels", f"<Relationships>{main}</Relationships>")
    assert read_document("plan", data.getvalue()).text.strip() == "Found"


@pytest.mark.parametrize("password", [None, ""])
def test_a_pdf_keeps_its_bytes_beside_its_text(password):
    data = pdf("One", "", "Two", password=password)
    document = read_document("report.txt", data)
    assert (document.data, document.media_type) == (data, "application/pdf")
    assert document.extracted_text.split() == ["One", "Two"]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b" \n", "has no text"),
        (lambda: CSV.encode("cp1252"), "is not UTF-8"),
        (lambda: "plain".encode("utf-16-le"), "is not UTF-8"),
        (lambda: b"x" * (DOCUMENT_CHARACTERS + 1), "characters"),
        (lambda: pdf("Secret", password="open"), "has a password"),
        (lambda: pdf(""), "may be a scan"),
        (lambda: pdf("Whole")[:200], "damaged PDF"),
        (lambda: pdf(*[""] * (PDF_PAGES + 1)), "pages"),
        (lambda: docx("Cells", member="xl/workbook.xml"), "is no Word file"),
        (lambda: docx("<a>" * 1_001 + "</a>" * 1_001), "damaged"),
        (lambda: docx("".join(f"<a{n}/>" for n in range(10_001))), "damaged"),
        (lambda: docx(f'<a b="{"x" * 10_000_000}"/>'), "damaged"),
        (lambda: docx("Whole")[:100], "damaged"),
        (lambda: bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504), "old Office format"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_its_name_and_the_cause(make, cause):
    with pytest.raises(errors.InvalidRequestError, match=rf"^the\.file .*{cause}"):
        read_document("the.file", make())
