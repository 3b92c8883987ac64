"""Whether a page's owner lets its text be kept and its links be followed."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from spotcrawl.services.rules.consent.preferences import (
    product_token,
    signal_allows_training,
    usage_allows_training,
)
from spotcrawl.services.rules.content.charsets import ATTRIBUTES, ascii_compatible, meta_tags
from spotcrawl.services.rules.content.media import HTML, PDF
from spotcrawl.topics.records import Page

_META = re.compile(rb"<[Mm][Ee][Tt][Aa][\s/]%b[^<]*" % ATTRIBUTES)
_REFUSING = re.compile(rb"no(?:index|follow|ai|archive|cache)|[\s\"'=,;]none|tdm-reservation")
_WITH_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_SETTING = re.compile(rf"(?:{'|'.join(_WITH_VALUE)})\s*:\s*[^\s,;]*")
_WORD = re.compile(r"[\w-]+")
_ADDRESSED = re.compile(r"\s*([a-z*][\w./*-]*)\s*:(.*)", re.DOTALL)
_NOT_ARCHIVED = ("noarchive", "nocache")
_REFUSALS = ("noindex", "noai", "nofollow", *_NOT_ARCHIVED)

_MAX_STREAMS = 20  # each picture may have metadata of its own
_MAX_XMP_BYTES = 1 << 20
_MAX_DICTIONARY_BYTES = 1000

_IS_XMP = re.compile(rb"/Subtype\s*/XML\b")
_STREAM = re.compile(rb"\bstream\r?\n")
_RESERVATION = re.compile(rb"""[:-]reservation\s*(?:=\s*["']|>)\s*(?:1|true)\s*["'<]""", re.I)


@dataclass(frozen=True, slots=True)
class Consent:
    opt_out: str = ""  # why the page must not be kept, like "noindex (meta tag)"
    follow: bool = True
    archive: bool = True  # if not, its text may still be kept
    ignored: tuple[str, ...] = ()  # what a [[site]] rule overruled, in the words of `opt_out`

    @property
    def remark(self) -> str:
        """For the detail of the URL's outcome."""
        if not self.ignored:
            return ""
        return f"ignored by [[site]]: {'; '.join(self.ignored)}"


def consent_of(page: Page, value: bytes) -> Consent:
    """The strictest of robots.txt, the headers, the markup as sent, and the rendered DOM."""
    if page.unrestricted:
        return Consent()
    opt_out = ""
    follow = True
    archive = True
    ignored = [page.task.forbidden_by] if page.task.forbidden_by else []
    for word, signal in _signals(page, value):
        if _is_ignored(word, page.ignore):
            ignored.append(signal)
        elif word == "nofollow":
            follow = False
        elif word in _NOT_ARCHIVED:
            archive = False
        elif not opt_out:
            opt_out = signal
    return Consent(opt_out, follow, archive, tuple(dict.fromkeys(ignored)))


def headers_opt_out(
    headers: list[tuple[str, str]], agent: str, ignore: tuple[str, ...] = ()
) -> bool:
    """For a 304, which has no page. That is how an unchanged file is opted out."""
    said = set(_in_headers(headers, product_token(agent))) - {"nofollow", *_NOT_ARCHIVED}
    return any(not _is_ignored(word, ignore) for word in said)


def _is_ignored(word: str, ignore: tuple[str, ...]) -> bool:
    if word in ("noindex", "nofollow"):
        return word in ignore
    return "opt-outs" in ignore


def _signals(page: Page, value: bytes) -> Iterator[tuple[str, str]]:
    """Each refusal's word, and that with where it was said."""
    if page.task.reserved:
        yield "reserved", page.task.reserved_by or "Content-Signal: ai-train=no (robots.txt)"
    token = product_token(page.agent)
    for word in _in_headers(page.headers, token):
        yield word, f"{word} (header)"
    if page.media_type == HTML:
        received = ascii_compatible(page.received(value), page.header("content-type"))
        for markup in (received, value[len(value) - page.rendered :]):
            for word in _in_markup(markup, token):
                yield word, f"{word} (meta tag)"
    elif page.media_type == PDF and reserves_mining(value):
        yield "tdm-reservation", "tdm-reservation (PDF metadata)"


def _in_headers(headers: list[tuple[str, str]], token: str) -> Iterator[str]:
    for name, value in headers:
        name = name.lower()
        if name == "x-robots-tag":
            yield from _addressed_to(token, value.lower())
        elif name == "tdm-reservation" and value.strip() == "1":
            yield "tdm-reservation"
        elif name == "content-signal" and signal_allows_training(value) is False:
            yield "Content-Signal: ai-train=no"
        elif name == "content-usage" and usage_allows_training(value) is False:
            yield "Content-Usage: train-ai=n"


def _addressed_to(token: str, header: str) -> Iterator[str]:
    """In `noai, otherbot: noindex, nofollow` a name holds until the next name."""
    ours = True
    for part in header.split(","):
        addressed = _ADDRESSED.match(part)
        if addressed and addressed[1] not in _WITH_VALUE:
            ours = product_token(addressed[1]) in (token, "*", "robots")
            part = addressed[2]
        if ours:
            yield from _refusals(part)


def _in_markup(markup: bytes, token: str) -> Iterator[str]:
    if not _REFUSING.search(b"".join(_META.findall(markup)).lower()):
        return  # nearly every page, at a fraction of the cost of the scan below
    for tag in meta_tags(markup):
        name = tag.get("name") or tag.get("http-equiv")
        content = tag.get("content", "")
        if name in ("robots", "x-robots-tag", token):
            yield from _refusals(content)
        elif name == "tdm-reservation" and content == "1":
            yield "tdm-reservation"


def _refusals(directives: str) -> list[str]:
    words = _WORD.findall(_SETTING.sub("", directives))  # "max-image-preview: none" is no "none"
    if "none" in words:
        words += ["noindex", "nofollow"]
    return [word for word in words if word in _REFUSALS]


def reserves_mining(pdf: bytes) -> bool:
    """Whether a PDF's XMP metadata has a TDM reservation.

    Fetch and store may run no PDF parser. A stream's dictionary is never compressed, so the
    metadata can be found in the bytes.
    """
    starts = [found.end() for found in _IS_XMP.finditer(pdf)]
    # The document's own metadata comes before or after that of its pictures.
    for start in {*starts[:_MAX_STREAMS], *starts[-_MAX_STREAMS:]}:
        xmp = _stream_after(pdf, start)
        if b"tdmrep" in xmp and _RESERVATION.search(xmp):
            return True
    return False


def _stream_after(pdf: bytes, start: int) -> bytes:
    keyword = _STREAM.search(pdf, start, start + _MAX_DICTIONARY_BYTES)
    if not keyword:
        return b""
    limit = keyword.end() + _MAX_XMP_BYTES
    end = pdf.find(b"endstream", keyword.end(), limit)
    data = pdf[keyword.end() : limit if end < 0 else end]
    try:
        return zlib.decompressobj().decompress(data, _MAX_XMP_BYTES)
    except zlib.error:
        return data
