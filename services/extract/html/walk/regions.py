"""What an outline is made of. These are no dataclasses, whose constructors are not compiled."""

from spotcrawl.services.extract.html.walk import hints as h


class Region:
    """An element that holds blocks[start:end]."""

    def __init__(
        self,
        tag: str,
        hints: int,
        parent: "Region | None",
        path: int,
        start: int,
        end: int,
        attributes: dict[str, str | None],
    ) -> None:
        self.tag = tag
        self.hints = hints
        self.parent = parent
        self.path = path  # equal for regions that play the same part in the page's template
        self.start = start
        self.end = end
        self.attributes = attributes
        self.cells: list[Region] | None = None  # of a row, the empty ones too
        self.marker = ""  # of an item in a numbered list

    def group(self) -> "Region":
        """The smallest region that holds this one and has several blocks, or else the root."""
        region = self
        while region.parent is not None and region.end - region.start == 1:
            region = region.parent
        return region


class Block:
    """A run of inline text: a paragraph, a heading, a list item, a cell or a listing."""

    def __init__(
        self,
        text: str,
        region: Region,
        linked: float = 0.0,
        hints: int = 0,
        code: str | None = None,
        markdown: str = "",
    ) -> None:
        self.text = text
        self.region = region
        self.linked = linked  # the share of the text that is inside links
        self.hints = hints  # of the inline elements that it starts with, and FORMULA if it has one
        self.code = code  # for a listing, its language or ""
        self.markdown = markdown  # with links and images, if it has any that are kept


def is_headline(block: Block) -> bool:
    """A heading that is a link to another page."""
    return (
        block.linked > 0.9 and bool(block.region.hints & h.HEADING) and not block.hints & h.ANCHOR
    )


def running_sums(amounts: list[float]) -> list[float]:
    """From zero, so that a region's sum is `sums[region.end] - sums[region.start]`."""
    total = 0.0
    sums = [total]
    for amount in amounts:
        total += amount
        sums.append(total)
    return sums
