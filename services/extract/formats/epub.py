"""E-books, whose chapters are XHTML."""

import posixpath
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from spotcrawl.services.extract.office.archive import Xml, attribute, name_of, opened, xml_in
from spotcrawl.services.extract.office.writing import Properties, document_from
from spotcrawl.services.rules.content.charsets import decode_text
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.records import Document, Page
from spotcrawl.topics.skips import Skip, SkippedError


def read(page: Page, value: bytes, settings: Settings) -> Document:
    with opened(page.received(value), "EPUB") as archive:
        container = xml_in(archive, "META-INF/container.xml")
        path = attribute(container.find(".//{*}rootfile"), "full-path")
        if not path:
            raise SkippedError(Skip.UNREADABLE, "the EPUB file names no package document")
        package = xml_in(archive, path)
        chapters = _chapters_of(package, posixpath.dirname(path))
        locked = xml_in(archive, "META-INF/encryption.xml").iter("{*}CipherReference")
        if any(unquote(each.get("URI", "")) in chapters for each in locked):
            raise SkippedError(Skip.UNREADABLE, "the EPUB file is encrypted")
        parts = [_html_of(archive, chapter) for chapter in chapters]
    names = ("title", "date", "meta[@property='dcterms:modified']", "language")
    properties = Properties(*(package.findtext(f".//{{*}}{name}", "") for name in names))
    return document_from(parts, properties, page, settings)


def _chapters_of(package: Xml, folder: str) -> list[str]:
    """In reading order, each once, and without the table of contents."""
    paths = {
        item.get("id"): posixpath.normpath(posixpath.join(folder, unquote(item.get("href", ""))))
        for item in package.iter("{*}item")
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
    }
    order = dict.fromkeys(each.get("idref") for each in package.iter("{*}itemref"))
    return [paths[name] for name in order if name in paths]


def _html_of(archive: ZipFile, path: str) -> str:
    """An HTML parser would take `<a id="x"/>` for the start of a link that never ends."""
    try:
        root = xml_in(archive, path)
    except etree.XMLSyntaxError:  # readers accept HTML too
        return decode_text(archive.read(path), "text/html")
    for element in root.iter(etree.Element):
        roles = f"{attribute(element, 'type')} {element.get('role')}"
        if "pagebreak" in roles and len(element) == 0:  # the printed book's page number
            element.text = None
        if "noteref" in roles:
            element.set("role", "doc-noteref")
        element.tag = name_of(element)
    return str(etree.tostring(root, method="html", encoding="unicode"))
