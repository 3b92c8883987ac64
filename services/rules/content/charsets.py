"""From bytes to text: byte-order mark, header, the page's own word, and only then detection."""

import codecs
import html
import re
from collections.abc import Iterator

import webencodings
from chardetng_py import EncodingDetector

DECLARATION_BYTES = 64 * 1024  # browsers start again when they meet a late <meta charset>

_CHARACTERS_FOR_A_STRAY = 4
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE | re.ASCII)
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]{0,100}encoding\s*=\s*["']([\w.:-]+)""")

# A quote that never closes is read to the end of input, but only the last of its kind can be one.
ATTRIBUTES = rb"""(?>[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+"""
# Every branch ends at the end of input at the latest, so that no markup makes the scan quadratic.
_META_OR_INERT = re.compile(
    rb"""<(?: !--(?:-?>|.*?(?:--!?>|\Z))
            | (script|style|textarea)[\s>].*?(?:</\1|\Z)
            | meta[\s/](%b)
         )"""
    % ATTRIBUTES,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?""")


def decode_text(body: bytes, content_type: str) -> str:
    """Never fails: bytes that make no sense become U+FFFD."""
    return body.decode(codec_of(body, content_type), "replace")


def codec_of(body: bytes, content_type: str) -> str:
    """The name of the Python codec that reads this body."""
    return outer_codec(body, content_type) or _declared(body, content_type) or _detected(body)


def outer_codec(body: bytes, content_type: str) -> str | None:
    """The codec that a byte-order mark or else the header names."""
    return _MARKS.get(body[:3]) or _MARKS.get(body[:2]) or _codec_in(content_type)


def ascii_compatible(body: bytes, content_type: str) -> bytes:
    """The body in a form in which markup can be searched for as bytes."""
    codec = outer_codec(body, content_type) or ""
    if codec.startswith("utf-16"):
        return body.decode(codec, "replace").encode()
    return body


def _codec_in(content_type: str) -> str | None:
    found = _CHARSET.search(content_type)
    return _codec(found[1]) if found else None


def _codec(label: str) -> str | None:
    encoding = webencodings.lookup(label)
    if encoding is None or encoding.name == "replacement":
        return None
    wider = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext", "x-user-defined": "cp1252"}
    return wider.get(encoding.name) or str(encoding.codec_info.name)


def _declared(body: bytes, content_type: str) -> str | None:
    start = body[:DECLARATION_BYTES]
    if "html" not in content_type.lower() and not start.lstrip().startswith(b"<"):
        return None  # plain text may well quote a <meta> tag
    codec = next(filter(None, map(_codec_in_meta, meta_tags(start))), None)
    if codec is None and (found := _XML_ENCODING.match(start)):
        codec = _codec(found[1].decode())
    # What could be read as ASCII is not UTF-16, whatever it says.
    if codec and codec.startswith("utf-16"):
        return "utf-8"
    return codec


def _codec_in_meta(tag: dict[str, str]) -> str | None:
    if "charset" in tag:
        return _codec(tag["charset"].rstrip("/"))
    if tag.get("http-equiv") == "content-type":
        return _codec_in(tag.get("content", ""))
    return None


def _detected(body: bytes) -> str:
    if _is_utf8_but_for_strays(body):
        return "utf-8"
    detector = EncodingDetector()
    detector.feed(body, last=False)  # a body that was cut may end inside a character
    guess = detector.guess(tld=None, allow_utf8=True)
    return _codec(guess) or codecs.lookup(guess).name


def _is_utf8_but_for_strays(body: bytes) -> bool:
    """The detector rules out an encoding for one wrong byte, such as a "©" pasted in Latin-1."""
    text = body.decode(errors="replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return text.count("\ufffd") * _CHARACTERS_FOR_A_STRAY < beyond_ascii


def meta_tags(markup: bytes) -> Iterator[dict[str, str]]:
    """Each tag's attributes, all in lower case. Tags in comments and scripts do not count."""
    for found in _META_OR_INERT.finditer(markup):
        if found[2]:
            attributes = _ATTRIBUTE.findall(found[2].decode("latin-1").lower())
            yield {name: html.unescape("".join(value)).strip() for name, *value in attributes[::-1]}
