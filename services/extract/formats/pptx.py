"""PowerPoint's presentations, read by python-pptx: each slide's title, text, tables and notes."""

import io
import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape
from pptx.slide import Slide

from spotcrawl.services.extract.html.walk.numbering import shown_as
from spotcrawl.services.extract.office.archive import Xml, attribute, name_of, opened, xml_in
from spotcrawl.services.extract.office.equations import formula_of
from spotcrawl.services.extract.office.writing import Properties, document_from, numbered
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.records import Document, Page

_ON_EVERY_SLIDE = (PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE)
_BULLETED = (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT)
_NUMBER_TYPES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_DEEPEST_LIST = 9
_FIXED_WIDTH = re.compile(r"\bmono\b|courier|consolas|menlo|\bcode\b", re.IGNORECASE)


def read(page: Page, value: bytes, settings: Settings) -> Document:
    body = page.received(value)
    with opened(body, "PPTX") as archive:
        slides = Presentation(io.BytesIO(body)).slides
        shown = [slide for slide in slides if slide.element.get("show") not in ("0", "false")]
        parts = ["".join(_of_slide(slide)) for slide in shown]
        core = xml_in(archive, "docProps/core.xml")
    names = ("title", "created", "modified")
    properties = Properties(*(core.findtext(f"{{*}}{name}", "") for name in names))
    return document_from(parts, properties, page, settings)


def _of_slide(slide: Slide) -> Iterator[str]:
    # python-pptx passes over a shape with an equation, which comes with a picture as its stand-in.
    for choice in slide.element.findall(".//{*}AlternateContent/{*}Choice"):
        for shape in choice.findall("{*}sp"):
            choice.getparent().addprevious(shape)
    title = slide.shapes.title
    if title is not None:
        lines = [_of_runs(each, slide) for each in title.element.iter("{*}p")]
        yield f"<h2>{' '.join(lines)}</h2>"
    yield from _of_shapes((shape for shape in slide.shapes if shape != title), slide)
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder):
        yield f"<blockquote>{_of_text(notes.element, slide.notes_slide, False)}</blockquote>"


def _of_shapes(shapes: Iterable[Any], slide: Slide) -> Iterator[str]:
    for shape in shapes:
        role = shape.placeholder_format.type if shape.is_placeholder else None
        if isinstance(shape, GroupShape):
            yield from _of_shapes(shape.shapes, slide)
        elif getattr(shape, "has_table", False):
            yield from _of_table(shape.element, slide)
        elif shape.has_text_frame and role not in _ON_EVERY_SLIDE:
            yield _of_text(shape.element, slide, role in _BULLETED)


def _of_table(table: Xml, slide: Slide) -> Iterator[str]:
    """A cell that is merged into another is there too, and empty."""
    yield "<table>"
    for row in table.iter("{*}tr"):
        yield "<tr>"
        yield from (f"<td>{_of_text(cell, slide, False)}</td>" for cell in row.iter("{*}tc"))
    yield "</table>"


def _of_text(holder: Xml, slide: Any, has_bullets: bool) -> str:
    html = ""
    open_lists = 0
    counts: dict[int, int] = {}
    for paragraph in holder.iter("{*}p"):
        text = _of_runs(paragraph, slide)
        if not text.strip():
            continue
        depth = _depth_of(paragraph, has_bullets)
        if not depth and _is_listing(paragraph):
            html += "</ul>" * open_lists + f"<pre>{text}</pre>"
            open_lists = 0
            continue
        counts = {at: count for at, count in counts.items() if at <= depth}
        text = _number_of(paragraph, depth, counts) + text
        html += "</ul>" * (open_lists - depth) + "<ul>" * (depth - open_lists)
        html += f"<li>{text}" if depth else f"<p>{text}</p>"
        open_lists = depth
    return html.replace("</pre><pre>", "\n") + "</ul>" * open_lists


def _is_listing(paragraph: Xml) -> bool:
    fonts = [attribute(run.find("{*}rPr/{*}latin"), "typeface") for run in paragraph.iter("{*}r")]
    return bool(fonts) and all(map(_FIXED_WIDTH.search, fonts))


def _depth_of(paragraph: Xml, has_bullets: bool) -> int:
    """Of its list, or 0."""
    marks = {name_of(each) for each in paragraph.iterfind("{*}pPr/*")}
    if "buNone" in marks or not (has_bullets or marks & {"buChar", "buAutoNum"}):
        return 0
    return min(int(attribute(paragraph.find("{*}pPr"), "lvl") or 0) + 1, _DEEPEST_LIST)


def _number_of(paragraph: Xml, depth: int, counts: dict[int, int]) -> str:
    numbering = paragraph.find("{*}pPr/{*}buAutoNum")
    if numbering is None:
        counts.pop(depth, None)
        return ""
    counts[depth] = counts.get(depth, int(numbering.get("startAt", 1)) - 1) + 1
    kind = _NUMBER_TYPES.get(numbering.get("type", "")[: len("alphaLc")], "")
    return numbered(f"{shown_as(kind, counts[depth])}.")


def _of_runs(paragraph: Xml, slide: Any) -> str:
    pieces = []
    for child in paragraph:
        if name_of(child) == "br":
            pieces.append("<br>")
        elif name_of(child) in ("r", "fld"):
            pieces.append(_of_run(child, slide))
        else:
            pieces += (escape(formula_of(each)) for each in child.iter("{*}oMath"))
    return "".join(pieces).replace("</sup><sup>", "").replace("</sub><sub>", "")


def _of_run(run: Xml, slide: Any) -> str:
    html = escape(run.findtext("{*}t", ""))
    style = run.find("{*}rPr")
    baseline = attribute(style, "baseline")
    if baseline.strip("0%"):
        html = f"<sub>{html}</sub>" if baseline.startswith("-") else f"<sup>{html}</sup>"
    if attribute(style, "strike") in ("sngStrike", "dblStrike"):
        html = f"<s>{html}</s>"
    link = attribute(run.find("{*}rPr/{*}hlinkClick"), "id")
    if link in slide.part.rels:
        html = f'<a href="{escape(slide.part.target_ref(link))}">{html}</a>'
    return html
