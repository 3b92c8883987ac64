"""What a page's markup declares of the page."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from spotcrawl.services.extract.fields import one_line

_DECLARING = "meta, script, title, h1, time, link, base, [itemprop^=date]"
_DATES = ("datePublished", "dateModified")  # as microdata names them


class Declared:
    """The elements that say something of the page, found in one pass over its tree."""

    def __init__(self, tree: LexborHTMLParser, url: str = "") -> None:
        self.url = url
        self.tree = tree
        self.root = tree.root.attributes if tree.root else {}
        self.meta: dict[str, str] = {}  # the first content of each name, in lower case
        self.json_ld: list[str] = []  # as text, since much of it is not valid JSON
        self.broken_json_ld: list[str] = []  # known once `things` has been read
        self.title = ""  # the text of <title>
        self.base = ""
        self.canonical = ""
        self.refresh = ""
        self.headings: list[LexborNode] = []  # each <h1>
        self.times: list[LexborNode] = []  # <time>, and what else holds a date
        self.license = ""  # of a <link>
        for node in tree.css(_DECLARING):
            self._note(node, node.attributes)

    @cached_property
    def things(self) -> list[dict[str, Any]]:
        """At the top of the JSON-LD. What they hold is a comment, a picture or another page."""
        things: list[Any] = []
        for script in self.json_ld:
            try:
                things.append(json.loads(script, strict=False))
            except (ValueError, RecursionError):
                self.broken_json_ld.append(script)
        for thing in things:  # which grows
            if isinstance(thing, list):
                things += thing
            elif isinstance(thing, dict):
                things += thing.get("@graph"), thing.get("mainEntity")
        return [thing for thing in things if isinstance(thing, dict)]

    def _note(self, node: LexborNode, attributes: dict[str, str | None]) -> None:
        match node.tag:
            case "meta" if (attributes.get("http-equiv") or "").lower() == "refresh":
                self.refresh = self.refresh or attributes.get("content") or ""
            case "meta" if attributes.get("itemprop") not in _DATES:
                name = attributes.get("property") or attributes.get("name")
                name = name or attributes.get("itemprop")
                if name and attributes.get("content"):
                    self.meta.setdefault(name.lower(), attributes["content"] or "")
            case "script":
                if attributes.get("type") == "application/ld+json":
                    self.json_ld.append(node.text())
            case "link":
                relations = (attributes.get("rel") or "").lower().split()
                if "canonical" in relations:
                    self.canonical = self.canonical or attributes.get("href") or ""
                if "license" in relations:
                    self.license = self.license or attributes.get("href") or ""
            case "base":
                self.base = self.base or attributes.get("href") or ""
            case "title":
                if not self.title and node.parent and node.parent.tag != "svg":
                    self.title = one_line(node.text())
            case "h1":
                self.headings.append(node)
            case tag if tag == "time" or attributes.get("itemprop") in _DATES:
                self.times.append(node)


def holders_of(node: LexborNode) -> Iterator[LexborNode]:
    """The elements around it, from the nearest."""
    holder = node.parent
    while holder and holder.is_element_node:
        yield holder
        holder = holder.parent
