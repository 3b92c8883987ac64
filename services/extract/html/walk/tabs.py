"""Pairs the labels of a row of tabs with the panels that follow it."""

from selectolax.lexbor import LexborNode

_LABELS = ("[role=tab]", "label", "button", "a", "li")  # the first kind that a row has
_TARGETS = ("aria-controls", "data-bs-target", "data-target", "href")
_MAX_WRAPPERS = 3
_MAX_TABS = 40


def labels_of_panels(row: LexborNode) -> dict[int, str]:
    """Each panel's label, by the panel's `mem_id`. Empty if the row has no panels."""
    tabs = next(filter(None, map(row.css, _LABELS)), [])
    if not 0 < len(tabs) <= _MAX_TABS:
        return {}
    labels = [" ".join(tab.text(separator=" ").split()) for tab in tabs]
    targets = list(map(_target_of, tabs))
    if None in targets:
        return {}
    near: LexborNode | None = row
    for _ in range(_MAX_WRAPPERS):
        if near is None:
            break
        panels = _panels_after(near, len(tabs))
        if panels:
            names = [panel.attrs.get("id") for panel in panels]
            if all(targets) and set(targets) == set(names):
                panels = [panels[names.index(target)] for target in targets]
            return {panel.mem_id: label for panel, label in zip(panels, labels, strict=True)}
        near = near.parent
    return {}


def _target_of(tab: LexborNode) -> str | None:
    """The id of its panel, empty if it names none, and None if it leads to another page."""
    attributes = (tab.css_first("a[href]") or tab).attributes
    href = attributes.get("href") or "#"
    if not href.startswith(("#", "javascript:")):
        return None
    return next(filter(None, map(attributes.get, _TARGETS)), "").removeprefix("#")


def _panels_after(row: LexborNode, count: int) -> list[LexborNode]:
    """The row's next siblings, or the children of the first of them."""
    siblings: list[LexborNode] = []
    node = row.next
    while node and len(siblings) <= 2 * _MAX_TABS:
        siblings.append(node)
        node = node.next
    candidates = _boxes(siblings)
    for _ in range(_MAX_WRAPPERS):
        declared = [each for each in candidates if each.attrs.get("role") == "tabpanel"]
        if len(declared) == count:
            return declared
        if not candidates or declared:
            break
        inner = _boxes(list(candidates[0].iter()))
        if len(candidates) == count and not any(map(_is_named_panel, inner)):
            return candidates
        candidates = inner
    return []


def _boxes(nodes: list[LexborNode]) -> list[LexborNode]:
    return [node for node in nodes if node.tag in ("div", "section", "li", "pre", "article")]


def _is_named_panel(node: LexborNode) -> bool:
    names = node.attrs.get("class") or ""
    return node.attrs.get("role") == "tabpanel" or "tab-pane" in names or "tabbed-block" in names
