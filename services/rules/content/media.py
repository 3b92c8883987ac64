"""The formats that give documents, and what a body really is, by its label and its first bytes."""

import codecs
import re
from dataclasses import dataclass

from spotcrawl.services.rules.content.charsets import ascii_compatible

HTML = "text/html"
PLAIN = "text/plain"
MARKDOWN = "text/markdown"
PDF = "application/pdf"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
ODT = "application/vnd.oasis.opendocument.text"
EPUB = "application/epub+zip"
ZIPPED = (DOCX, PPTX, ODT, EPUB)

XML = "application/xml"
GZIP = "application/gzip"
ZIP = "application/zip"
BINARY = "application/octet-stream"

SNIFF_BYTES = 1024
_ESSENCE = re.compile(r"[\w.+-]{1,60}/[\w.+-]{1,100}", re.ASCII)
_NEVER_TEXT = re.compile(
    r"(?:video|audio|image|font|model)/"
    r"|application/(?:x-)?(?:zip|gzip|tar|7z|rar|bzip|xz|zstd|iso9660|ogg|wasm|msword|vnd\.ms-)"
).match
_SIGNATURES = {
    b"\x1f\x8b\x08": GZIP,
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
    b"\x1aE\xdf\xa3": "video/webm",
}
_OFFICE_MEMBERS = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"word/", b"ppt/")
_PROLOGUE = rb"(?>\s|<\?.*?>|<!--.*?-->)*+"
_HTML_DOCUMENT = re.compile(_PROLOGUE + rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S)
_HTML_FRAGMENT = re.compile(
    rb"\s*<(?:!--|(?:meta|title|link|script|style|iframe|frameset|div|table|font|main|article"
    rb"|section|nav|ul|h[1-6]|a|b|br|p)[\s/>])",
    re.IGNORECASE,
)
_MAX_SHARE_OF_CONTROLS = 0.02
_CONTROLS = bytes({*range(0x20)} - {*b"\t\n\f\r\x1b"})


@dataclass(frozen=True)
class Format:
    media_type: str
    # A module of `services/extract/formats/`. It is named, not imported, so that a process
    # loads the parsers of only the formats that it reads.
    reader: str
    aliases: tuple[str, ...] = ()  # what else servers call it
    extensions: tuple[str, ...] = ()  # these decide if the server's label says nothing


FORMATS = {
    each.media_type: each
    for each in (
        Format(HTML, "html", aliases=("application/xhtml+xml",)),
        Format(PLAIN, "plain"),
        Format(MARKDOWN, "plain", aliases=("text/x-markdown",), extensions=(".md", ".markdown")),
        Format(PDF, "pdf", aliases=("application/x-pdf",)),
        Format(DOCX, "docx", extensions=(".docx",)),
        Format(PPTX, "pptx", extensions=(".pptx",)),
        Format(ODT, "odt", extensions=(".odt",)),
        Format(EPUB, "epub", extensions=(".epub",)),
    )
}


_SYNONYMS = {
    **{alias: each.media_type for each in FORMATS.values() for alias in each.aliases},
    "text/xml": XML,
    "binary/octet-stream": BINARY,
    "application/unknown": "",
    "unknown/unknown": "",
}


def declared_type(content_type: str) -> str:
    """`text/html` of `Text/HTML; charset=utf-8`; empty if the header names no type."""
    found = _ESSENCE.match(content_type.lstrip(" \"'").lower())
    if found:
        return _SYNONYMS.get(found[0], found[0])
    return ""


def never_text(content_type: str, url: str = "") -> bool:
    """Whether the header alone is reason enough to leave the body unread."""
    declared = declared_type(content_type)
    if declared.startswith("application/") and _named_type(url) in ZIPPED:
        return False  # servers call these ZIP files, or by the format that came before them
    return bool(_NEVER_TEXT(declared))


def is_binary(start: bytes) -> bool:
    """One byte in ten of packed data is a control character. Text has a stray one at most."""
    start = start[:SNIFF_BYTES]
    controls = len(start) - len(start.translate(None, _CONTROLS))
    return controls > _MAX_SHARE_OF_CONTROLS * len(start)


def media_type_of(content_type: str, body: bytes, url: str = "") -> str:
    """The first SNIFF_BYTES of the body are enough, but an Office file's end may correct them."""
    declared = declared_type(content_type)
    if body.startswith(b"PK\x03\x04"):
        return _zipped_type(declared, body, url)
    start = ascii_compatible(body[:SNIFF_BYTES], content_type).removeprefix(codecs.BOM_UTF8)
    if start.lstrip().startswith(b"%PDF-") or (declared == PDF and b"%PDF-" in start):
        return PDF
    if _HTML_DOCUMENT.match(start) and declared != MARKDOWN:
        return HTML
    if signed := next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), ""):
        return signed
    if start[4:8] == b"ftyp":
        return "video/mp4"
    if is_binary(start):
        if declared in FORMATS or not declared:
            return BINARY
        return declared
    if declared not in ("", BINARY, PDF, PLAIN):
        return declared
    named = _named_type(url)
    if named and named not in ZIPPED:
        return named
    if declared != PLAIN and _HTML_FRAGMENT.match(start):
        return HTML
    if start.lstrip().startswith(b"<?xml"):
        return XML
    if declared in ("", PLAIN) or url.partition("?")[0].lower().endswith(".txt"):
        return PLAIN
    return BINARY


def _named_type(url: str) -> str:
    name = url.partition("?")[0].lower()
    return next(
        (each.media_type for each in FORMATS.values() if name.endswith(each.extensions)), ""
    )


def _zipped_type(declared: str, body: bytes, url: str) -> str:
    start = body[:SNIFF_BYTES]
    for each in (ODT, EPUB):  # these begin with a member that names their type
        if f"mimetype{each}PK".encode() in start:
            return each
    for each in (declared, _named_type(url)):
        if each in ZIPPED:
            return each
    if not any(member in start for member in _OFFICE_MEMBERS):
        return ZIP
    # Only the list of members, at the end, tells an Office file's kind.
    if b"ppt/presentation.xml" in body:
        return PPTX
    is_whole = b"PK\x05\x06" in body[-SNIFF_BYTES:]
    return DOCX if b"word/document" in body or not is_whole else ZIP
