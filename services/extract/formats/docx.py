"""Word's documents, read by Mammoth."""

import io
import re
from zipfile import ZipFile

import mammoth
from lxml import etree

from spotcrawl.services.extract.html.walk.numbering import shown_as
from spotcrawl.services.extract.office.archive import Xml, attribute, opened, value_at, xml_in
from spotcrawl.services.extract.office.equations import formula_of
from spotcrawl.services.extract.office.writing import Properties, document_from, numbered
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.records import Document, Page

_TEXT_PARTS = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
_STYLES = """
p.Title => h1:fresh
p[style-name='Title'] => h1:fresh
p[style-name='Quote'] => blockquote > p:fresh
p[style-name='Intense Quote'] => blockquote > p:fresh
p[style-name='Block Text'] => blockquote > p:fresh
p[style-name='Source Code'] => pre:separator('\\n')
p[style-name='Code'] => pre:separator('\\n')
p[style-name='HTML Preformatted'] => pre:separator('\\n')
p[style-name='Preformatted Text'] => pre:separator('\\n')
p[style-name^='toc '] => !
"""

_TYPES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_PLACE = re.compile(r"%([1-9])")


class WordNumbers:
    """The numbers that Word shows before paragraphs (ECMA-376, part 1, 17.9).

    Give it each paragraph, in the document's order.
    """

    def __init__(self, numbering: Xml, styles: Xml) -> None:
        self._styles = {attribute(each, "styleId"): each for each in styles}
        self._lists = {attribute(each, "numId"): each for each in numbering.iterfind("{*}num")}
        self._levels = {
            (attribute(scheme, "abstractNumId"), attribute(level, "ilvl")): level
            for scheme in numbering.iterfind("{*}abstractNum")
            for level in scheme.iterfind("{*}lvl")
        }
        self._counts: dict[str, dict[int, int]] = {}  # lists of one scheme count on together
        self._begun: set[tuple[str, int]] = set()

    def label_of(self, paragraph: Xml) -> str:
        """Empty if it has no number."""
        style = self._styles.get(value_at(paragraph, "pPr/pStyle"))
        name = value_at(paragraph, "pPr/numPr/numId") or value_at(style, "pPr/numPr/numId")
        if name not in self._lists:
            return ""
        depth = int(value_at(paragraph, "pPr/numPr/ilvl") or value_at(style, "pPr/numPr/ilvl") or 0)
        scheme = value_at(self._lists[name], "abstractNumId")
        counts = self._count(name, scheme, depth)

        def shown(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            kind = _TYPES.get(self._property(scheme, at, "numFmt"), "")
            return shown_as(kind, counts.get(at, self._start(scheme, at)))

        if self._property(scheme, depth, "numFmt") in ("bullet", "none"):
            return ""
        return _PLACE.sub(shown, self._property(scheme, depth, "lvlText")).strip()

    def _count(self, name: str, scheme: str, depth: int) -> dict[int, int]:
        counts = {at: count for at, count in self._counts.get(scheme, {}).items() if at <= depth}
        counts[depth] = counts[depth] + 1 if depth in counts else self._start(scheme, depth)
        if (name, depth) not in self._begun:
            self._begun.add((name, depth))
            for override in self._lists[name].iterfind("{*}lvlOverride"):
                start = value_at(override, "startOverride")
                if start and attribute(override, "ilvl") == str(depth):
                    counts[depth] = int(start)
        self._counts[scheme] = counts
        return counts

    def _start(self, scheme: str, depth: int) -> int:
        return int(self._property(scheme, depth, "start") or 1)

    def _property(self, scheme: str, depth: int, name: str) -> str:
        return value_at(self._levels.get((scheme, str(depth))), name)


def read(page: Page, value: bytes, settings: Settings) -> Document:
    with opened(page.received(value), "DOCX") as archive:
        html = mammoth.convert_to_html(
            _as_shown(archive),
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=mammoth.images.img_element(lambda image: {}),
        ).value
        core = xml_in(archive, "docProps/core.xml")
    names = ("title", "created", "modified")
    properties = Properties(*(core.findtext(f"{{*}}{name}", "") for name in names))
    return document_from([html], properties, page, settings)


def _as_shown(archive: ZipFile) -> io.BytesIO:
    """A copy with the equations and numbers that Mammoth drops, and without hidden text."""
    numbers = WordNumbers(xml_in(archive, "word/numbering.xml"), xml_in(archive, "word/styles.xml"))
    copy = io.BytesIO()
    with ZipFile(copy, "w") as target:
        for path in archive.NameToInfo:
            if _TEXT_PARTS.fullmatch(path):
                root = xml_in(archive, path)
                _mend(root, numbers)
                target.writestr(path, etree.tostring(root))
            else:
                target.writestr(path, archive.read(path))
    return copy


def _mend(root: Xml, numbers: WordNumbers) -> None:
    for mark in root.findall(".//{*}r/{*}rPr/{*}vanish"):
        if attribute(mark, "val") not in ("0", "false"):
            next(mark.iterancestors("{*}r")).clear()
    for mark in root.findall(".//{*}dstrike"):
        mark.tag = str(mark.tag).replace("}dstrike", "}strike")
    for equation in root.findall(".//{*}oMath"):
        display = next(equation.iterancestors("{*}oMathPara"), equation)
        display.addprevious(_run(root, formula_of(equation)))
    for paragraph in root.findall(".//{*}p"):
        if paragraph.find("{*}pPr/{*}rPr/{*}del") is None and (
            label := numbers.label_of(paragraph)
        ):
            paragraph.insert(1, _run(root, numbered(label)))  # after its properties


def _run(root: Xml, text: str) -> Xml:
    word = etree.QName(root).namespace
    run = etree.Element(f"{{{word}}}r")
    etree.SubElement(run, f"{{{word}}}t").text = text
    return run
