"""Finds the formula that an element stands for, and writes it between dollar signs."""

import re
from urllib.parse import parse_qs, unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from spotcrawl.services.extract.formulas.katex import element_of_spans
from spotcrawl.services.extract.formulas.mathjax import element_of_drawing
from spotcrawl.services.extract.formulas.mathml import element_of, tex_of

Attributes = dict[str, str | None]

_SOURCE_ATTRIBUTES = ("alttext", "data-latex", "data-tex", "data-math", "data-formula", "data-expr")
_SCRIPT_TYPES = ("math/tex", "math/mml")
_DELIMITED = re.compile(r"\$\$(.+)\$\$|\\\[(.+)\\\]|\\\((.+)\\\)|\$(.+)\$", re.DOTALL)
_STYLE_WRAPPER = re.compile(
    r"\{\\(?:display|text)style (.*)\}|\\(?:display|text)style (.*)", re.DOTALL
)
_COMMENT = re.compile(r"(?<!\\)%.*\n")
_LOOKS_LIKE_TEX = re.compile(r"\\[a-zA-Z]{2,}|[\^_]\{|\w\^\w")
_IS_SURELY_TEX = re.compile(
    r"\\(?:d?frac|sqrt|sum|int|displaystyle|math[a-z]{2,4}|begin|cdot|times|alpha|pi)(?![a-z])"
    r"|[\^_]\{|^\$[^$]+\$$|^\\[(\[]"
)
_FORMULA_CLASS = re.compile(r"(?<![a-z])(?:(?:la)?tex|math|equation|formula)(?![a-z])", re.I)
_FORMULA_ADDRESS = re.compile(r"(?:latex|mimetex|mathtex)[^?]{0,40}\?|[?&](?:cht=tx|tex=|math=)")
_MAX_ADDRESS_LENGTH = 200  # an address may hold a whole picture
_TEX_PARAMETERS = ("latex", "tex", "math", "chl")


def formula_in(node: LexborNode) -> str | None:
    """For <math>, and for an element that is named for a formula. None if it holds none.

    Empty if the element only draws a formula whose source follows it.
    """
    if _source_follows(node):
        return ""
    maths = node.css("math") if node.tag != "math" else [node]
    if len(maths) > 1 or node.css_first("p, li, h1, h2, h3"):
        return None  # a section about mathematics
    attributes = node.attributes
    is_display = _is_display(node, attributes)
    if maths:
        return _of_mathml(maths[0], is_display)
    if node.tag == "mjx-container" or ":math" in (node.tag or ""):
        return _of_drawing(node, is_display)
    if source := _source_in(attributes):
        return _written(source, is_display)
    if drawing := node.css_first(".katex-html"):
        return _written(tex_of(element_of_spans(drawing)), is_display)
    if node.css_first("img, script, mjx-container"):
        return None  # they are read in their turn
    return _of_text(node, attributes, is_display)


def formula_in_script(node: LexborNode) -> str:
    """MathJax 2 reads formulas from scripts. Empty for other scripts."""
    kind = node.attrs.get("type") or ""
    if not kind.startswith(_SCRIPT_TYPES):
        return ""
    source = node.text()
    if kind.startswith("math/mml"):
        math = LexborHTMLParser(source).css_first("math")
        return _of_mathml(math, False) if math else ""
    source = source.replace("% <![CDATA[", "").replace("%]]>", "")
    return _written(source, "mode=display" in kind)


def formula_in_image(attributes: Attributes, in_formula: bool) -> str:
    """From its alt text, or from the address of the service that draws it. Empty if it is none."""
    alt = (attributes.get("alt") or "").strip()
    names = attributes.get("class") or ""
    address = attributes.get("src") or ""
    is_display = in_formula or "display" in names
    may_be_drawn = "?" in address and ("tex" in address or "=tx" in address or "math=" in address)
    is_drawn = may_be_drawn and _FORMULA_ADDRESS.search(address, 0, _MAX_ADDRESS_LENGTH)
    if is_drawn and not _LOOKS_LIKE_TEX.search(alt):
        query = address.partition("?")[2]
        parameters = parse_qs(query)
        named = [parameters[name][0] for name in _TEX_PARAMETERS if name in parameters]
        return _written(named[0] if named else unquote(query).replace("&space;", " "), is_display)
    if alt and (is_drawn or _IS_SURELY_TEX.search(alt)):
        return _written(alt, is_display)
    if alt and (in_formula or _FORMULA_CLASS.search(names) or "/math/" in address):
        is_description = len(re.findall(r"\b[a-zA-Z]{4,}\b", alt)) > 1 and "\\" not in alt
        return "" if is_description else _written(alt, is_display)
    return ""


def _source_follows(node: LexborNode) -> bool:
    if not (node.attrs.get("class") or "").startswith(("MathJax", "mjx-")):
        return False
    following = node.next
    for _ in range(4):  # a preview, a drawing and the space between them come first
        if following is None or (following.text_content or "").strip():
            return False
        if following.tag == "script":
            return (following.attrs.get("type") or "").startswith(_SCRIPT_TYPES)
        following = following.next
    return False


def _is_display(node: LexborNode, attributes: Attributes) -> bool:
    if attributes.get("display") in ("block", "true") or node.tag == "div":
        return True
    return "display" in (attributes.get("class") or "")


def _of_mathml(math: LexborNode, is_display: bool) -> str:
    is_display = is_display or math.attrs.get("display") == "block"
    annotation = math.css_first('annotation[encoding$="tex" i]')
    source = annotation.text() if annotation else _source_in(math.attributes)
    if not annotation and " " in source and not _LOOKS_LIKE_TEX.search(source):
        source = ""  # `alttext` may be words for a screen reader
    return _written(source or tex_of(element_of(math)), is_display)


def _of_drawing(node: LexborNode, is_display: bool) -> str:
    if node.tag != "mjx-container":
        return _of_mathml(node, is_display)
    root = node.css_first('mjx-math, [data-mml-node="math"]')
    source = _source_in(root.attributes) if root else ""
    return _written(source or tex_of(element_of_drawing(node)), is_display)


def _of_text(node: LexborNode, attributes: Attributes, is_display: bool) -> str | None:
    """TeX that a script would draw in the browser."""
    number = node.css_first(".eqno")
    label = number.text(deep=False).strip() if number else ""
    text = node.text().removeprefix("\n" + number.text() if number else "").strip()
    names = (attributes.get("class") or "").split()
    is_bare = not node.css_first("em, i, sup, sub, a") and bool(
        _LOOKS_LIKE_TEX.search(text) or {"inline", "display", "language-math"} & set(names)
    )
    if text.count("$") > 4 or not (is_bare or _DELIMITED.fullmatch(text)):
        return None
    if label:
        return _written(rf"{_undelimited(text)} \tag{{{label.strip('()')}}}", is_display)
    return _written(text, is_display)


def _source_in(attributes: Attributes) -> str:
    return next(filter(None, map(attributes.get, _SOURCE_ATTRIBUTES)), "")


def _undelimited(source: str) -> str:
    found = _DELIMITED.fullmatch(source)
    return next(filter(None, found.groups())).strip() if found else source


def _written(source: str, is_display: bool) -> str:
    source = source.strip()
    is_display = is_display or source.startswith(("$$", "\\["))
    tex = " ".join(_COMMENT.sub(" ", _undelimited(source)).split())
    if wrapped := _STYLE_WRAPPER.fullmatch(tex):
        tex = (wrapped[1] or wrapped[2] or "").strip()
    if not tex:
        return ""
    return f"$${tex}$$" if is_display else f"${tex}$"
