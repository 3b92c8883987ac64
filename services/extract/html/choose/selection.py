"""`keep` and `drop` of a `[[site]]` rule, by which the user says where the text is."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from spotcrawl.services.extract.html.choose.choice import Choice
from spotcrawl.services.extract.html.choose.fast import Draft
from spotcrawl.services.extract.html.choose.kinds import kind_of
from spotcrawl.services.extract.html.choose.survey import Survey
from spotcrawl.services.extract.html.metadata.declared import Declared
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.links import Linking
from spotcrawl.services.extract.html.walk.outline import Outline
from spotcrawl.services.extract.html.walk.regions import Region
from spotcrawl.services.extract.html.write import markdown_of
from spotcrawl.services.settings.sites import Site

_KEPT = "data-spotcrawl-kept"
# The outline passes over these as menus. Inside `keep` they are text like any other.
_MENU_TAGS = re.compile(r"<(/?)(?:nav|footer)(?=[\s>])")
_MENU_ROLES = "[role=navigation], [role=menu], [role=menubar], [role=contentinfo]"
_NAMING_ATTRIBUTES = ("class", "id", "role", "style", "hidden", "aria-hidden")
# What a part must stand in, or the parser discards its tags.
_CONTAINERS = {
    "li": "ul",
    **dict.fromkeys(("tr", "td", "th", "thead", "tbody", "tfoot", "caption"), "table"),
}


def select(tree: LexborHTMLParser, site: Site) -> list[LexborNode]:
    """Removes from the tree what `drop` names, and returns what is left of what `keep` names."""
    for node in tree.css(site.keep) if site.keep else ():
        node.attrs[_KEPT] = ""  # before anything is dropped, which could change what matches
    dropped = tree.css(", ".join(site.drop)) if site.drop else []
    for node in _outermost(dropped):
        if node.tag in ("html", "body"):
            node.inner_html = ""
        else:
            node.decompose()
    return _outermost(tree.css(f"[{_KEPT}]"))


def draft_of(kept: list[LexborNode], declared: Declared, title: str, linking: Linking) -> Draft:
    """All that these elements show, in the page's order."""
    markup = _MENU_TAGS.sub(r"<\1div", "".join(map(_markup_of, kept)))
    tree = LexborHTMLParser(f"<!doctype html><body>{markup}")
    assert tree.body is not None
    outline = Outline(tree.body, linking)
    is_shown = [_is_shown(block.region) for block in outline.blocks]
    blocks = [(n, block) for n, block in enumerate(outline.blocks) if is_shown[n]]
    images = [(n, image) for n, image in outline.images if _is_shown(image.region)]
    written = [block for _, block in sorted(images + blocks, key=lambda placed: placed[0])]
    if not blocks:
        return Draft("", 0.0)
    kind = kind_of(Survey(outline, title, declared), Choice(is_shown, 1.0, False), declared)
    return Draft(markdown_of(written), 1.0, kind=kind, blocks=tuple(block for _, block in blocks))


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    by_id = {node.mem_id: node for node in nodes}

    def is_inside_another(node: LexborNode) -> bool:
        parent = node.parent
        while parent is not None and parent.mem_id not in by_id:
            parent = parent.parent
        return parent is not None

    return [node for node in by_id.values() if not is_inside_another(node)]


def _markup_of(kept: LexborNode) -> str:
    if _hints_of(kept) & (h.HIDDEN | h.SILENT):
        _make_plain(kept)
    for node in kept.css(f"ul, {_MENU_ROLES}"):
        hints = _hints_of(node)
        if hints & (h.NAV | h.SILENT) and not hints & h.HIDDEN:
            _make_plain(node)
    container = _CONTAINERS.get(kept.tag or "", "div")
    return f"<{container}>{kept.html}</{container}>"


def _hints_of(node: LexborNode) -> int:
    return h.hints_of(node.tag or "", node.attributes)


def _make_plain(node: LexborNode) -> None:
    for name in _NAMING_ATTRIBUTES:
        if name in node.attrs:
            del node.attrs[name]


def _is_shown(region: Region | None) -> bool:
    while region and not region.hints & (h.HIDDEN | h.NOSCRIPT):
        region = region.parent
    return region is None
