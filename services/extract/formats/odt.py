"""OpenDocument text, opened by odfdo. Its own Markdown would run powers into their base."""

import io
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from zipfile import ZipFile

import odfdo
from lxml import etree

from spotcrawl.services.extract.html.walk.numbering import shown_as
from spotcrawl.services.extract.office.archive import Xml, attribute, name_of, opened, xml_in
from spotcrawl.services.extract.office.writing import Properties, document_from, numbered
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.records import Document, Page

_UNSEEN = frozenset(
    """text:tracked-changes office:annotation text:table-of-content text:number text:hidden-text
    table:covered-table-cell draw:image svg:title svg:desc office:forms""".split()
)
_ALIKE = {"table:table": "table", "table:table-row": "tr", "draw:text-box": "div"}
_SPACES = {"text:tab": "\t", "text:line-break": "<br>"}
_MAX_SPACES = 200
_MAX_REPEATS = 40

_PARAGRAPHS = {
    "Title": "<h1>{}</h1>",
    "Quotations": "<blockquote><p>{}</p></blockquote>",
    "Preformatted_20_Text": "<pre>{}</pre>",
}
_MAX_PARENTS = 10


def read(page: Page, value: bytes, settings: Settings) -> Document:
    body = page.received(value)
    with opened(body, "ODT") as archive:
        document = odfdo.Document(io.BytesIO(body))
        html = _Writer(document, archive).html()
        meta = xml_in(archive, "meta.xml")
    names = ("title", "creation-date", "date", "language")
    properties = Properties(*(meta.findtext(f".//{{*}}{name}", "") for name in names))
    return document_from([html], properties, page, settings)


class _Writer:
    def __init__(self, document: odfdo.Document, archive: ZipFile) -> None:
        self._body = document.body
        self._archive = archive
        self._styles = OdfStyles(xml_in(archive, "styles.xml"), xml_in(archive, "content.xml"))
        self._notes: list[str] = []
        self._lists: list[str] = []  # the styles of those that are open
        self._counts: Counter[tuple[str, int]] = Counter()

    def html(self) -> str:
        html = re.sub("</pre> ?<pre>", "\n", self._inside(self._body))
        for tag in ("sup", "sub", "s", "blockquote"):  # editing splits a run into many
            html = html.replace(f"</{tag}><{tag}>", "")
        return html + "".join(self._notes)

    def _inside(self, element: odfdo.Element) -> str:
        pieces = [_flat(element.text)]
        for child in element.children:
            pieces += self._whole(child), _flat(child.tail)
        return "".join(pieces)

    def _whole(self, element: odfdo.Element) -> str:
        tag = element.tag
        get = element.attributes.get
        if tag in _UNSEEN or get("text:display") == "none":
            return ""
        if tag in _SPACES:
            return _SPACES[tag]
        if tag in _ALIKE:
            return f"<{_ALIKE[tag]}>{self._inside(element)}</{_ALIKE[tag]}>"
        match tag:
            case "text:s":
                return " " * min(int(get("text:c", 1)), _MAX_SPACES)
            case "text:h":
                level = min(int(get("text:outline-level", 1)), 6)
                return f"<h{level}>{self._inside(element)}</h{level}>"
            case "text:p":
                return self._styles.paragraph(get("text:style-name", ""), self._inside(element))
            case "text:span":
                return self._styles.span(get("text:style-name", ""), self._inside(element))
            case "text:a":
                return f'<a href="{escape(get("xlink:href", ""))}">{self._inside(element)}</a>'
            case "text:list":
                return self._list(element)
            case "text:note":
                return self._note(element)
            case "table:table-cell":
                return self._cell(element)
            case "draw:object":
                return self._formula(get("xlink:href", ""))
        return self._inside(element)

    def _list(self, element: odfdo.Element) -> str:
        get = element.attributes.get
        style = get("text:style-name") or (self._lists[-1] if self._lists else "")
        self._lists.append(style)
        key = (style, len(self._lists))
        kind, start = self._styles.numbering(*key)
        if get("text:continue-numbering") != "true" and not get("text:continue-list"):
            self._counts[key] = start - 1
        items = []
        for item in element.children:
            self._counts[key] = int(item.attributes.get("text:start-value", self._counts[key] + 1))
            label = numbered(f"{shown_as(kind, self._counts[key])}.") if kind else ""
            html = self._inside(item).strip()
            opening = html[: html.find(">") + 1]
            if opening != "<ul>":
                html = html.replace(opening, opening + label, 1)
            items.append(html if opening.startswith("<h") else f"<li>{html}</li>")
        self._lists.pop()
        html = "".join(items)
        return f"<ul>{html}</ul>" if "<li>" in html else html

    def _note(self, element: odfdo.Element) -> str:
        citation, body = element.children
        mark = f"[{escape(citation.text)}]"
        self._notes.append(self._inside(body).replace("<p>", f"<p>{mark} ", 1))
        return mark

    def _cell(self, element: odfdo.Element) -> str:
        get = element.attributes.get
        width = int(get("table:number-columns-spanned", 1))
        height = int(get("table:number-rows-spanned", 1))
        cell = f"<td colspan={width} rowspan={height}>{self._inside(element)}</td>"
        return cell * min(int(get("table:number-columns-repeated", 1)), _MAX_REPEATS)

    def _formula(self, folder: str) -> str:
        math = xml_in(self._archive, posixpath.normpath(f"{folder}/content.xml"))
        if name_of(math) != "math":  # a chart
            return ""
        math.attrib.pop("display", None)  # which says "block" inside a sentence too
        for element in math.iter(etree.Element):
            element.tag = name_of(element)
        return str(etree.tostring(math, method="html", encoding="unicode"))


def _flat(text: str | None) -> str:
    """Only <text:s> and <text:line-break> give more than one space."""
    if text and text.isspace() and "\n" in text:
        return " "
    return escape(text or "")


class OdfStyles:
    def __init__(self, *parts: Xml) -> None:
        self._styles = {
            (name_of(style), attribute(style, "name")): style
            for part in parts
            for style in part.iter("{*}style", "{*}list-style")
        }

    def paragraph(self, name: str, html: str) -> str:
        names = [name, *(attribute(each, "parent-style-name") for each in self._lineage(name))]
        form = next((_PARAGRAPHS[each] for each in names if each in _PARAGRAPHS), "<p>{}</p>")
        return form.format(self.span(name, html))

    def span(self, name: str, html: str) -> str:
        if self._property(name, "display") == "none":
            return ""
        position = self._property(name, "text-position")  # "super 58%", "-33% 58%" or "0% 100%"
        if position.startswith(("sub", "-")):
            html = f"<sub>{html}</sub>"
        elif position and not position.startswith("0"):
            html = f"<sup>{html}</sup>"
        if self._property(name, "text-line-through-style") not in ("", "none"):
            html = f"<s>{html}</s>"
        return html

    def numbering(self, name: str, depth: int) -> tuple[str, int]:
        """A list's type as HTML names it, or empty for bullets; and its first number."""
        for level in self._styles.get(("list-style", name), ()):
            if attribute(level, "level") == str(depth):
                return attribute(level, "num-format"), int(attribute(level, "start-value") or 1)
        return "", 1

    def _property(self, name: str, key: str) -> str:
        values = (attribute(each.find("{*}text-properties"), key) for each in self._lineage(name))
        return next(filter(None, values), "")

    def _lineage(self, name: str) -> Iterator[Xml]:
        for _ in range(_MAX_PARENTS):
            style = self._styles.get(("style", name))
            if style is None:
                return
            yield style
            name = attribute(style, "parent-style-name")
