"""The text layer of a PDF, read by PDFium."""

from contextlib import closing

import pypdfium2

from spotcrawl.services.extract.fields import date_in, one_line
from spotcrawl.services.extract.pdf.lines import lines_of
from spotcrawl.services.extract.pdf.margins import Sheet, without_running_lines
from spotcrawl.services.extract.pdf.paragraphs import markdown_of
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.records import Document, Page
from spotcrawl.topics.skips import Skip, SkippedError


def read(page: Page, value: bytes, settings: Settings) -> Document:
    try:
        with closing(pypdfium2.PdfDocument(page.received(value))) as pdf:
            sheets = []
            for sheet in pdf:
                with closing(sheet), closing(sheet.get_textpage()) as layer:
                    _, foot, _, head = sheet.get_bbox()
                    sheets.append(Sheet(lines_of(layer), foot, head))
            names = ("Title", "CreationDate", "ModDate")
            title, created, modified = map(pdf.get_metadata_value, names)
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        raise SkippedError(Skip.UNREADABLE, f"the PDF cannot be read: {error}") from error
    if not any(sheet.lines for sheet in sheets):
        raise SkippedError(Skip.NO_TEXT, "the PDF has no text layer")
    text = markdown_of(without_running_lines(sheets))
    if not title.strip() and text.startswith("# "):
        title = text[2:].partition("\n")[0]
    return Document.of(
        page,
        text=text,
        title=one_line(title),
        published=date_in(created.removeprefix("D:")),
        modified=date_in(modified.removeprefix("D:")),
    )
