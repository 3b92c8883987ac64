"""Word's documents, read by Mammoth."""

import io
import re
from zipfile import ZipFile

import mammoth
from lxml import etree

from spotcrawl.services.extract.office.archive import Xml, attribute, opened, xml_in
from spotcrawl.services.extract.office.equations import formula_of
from spotcrawl.services.extract.office.word_numbers import WordNumbers
from spotcrawl.services.extract.office.writing import Properties, document_from, numbered
from spotcrawl.services.settings import Settings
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
