"""How many of their sources' formulas, listings and table rows the built pages give back intact."""

import argparse
import re
import textwrap
from collections import Counter
from pathlib import Path

from spotcrawl.ops.bench.quality import page_of
from spotcrawl.services.extract.document import document_of
from spotcrawl.services.extract.labelled import Labelled, words_of
from spotcrawl.services.settings.options import Settings

_KINDS = ("formulas", "listings", "rows")
_FENCE = re.compile(r"^ *```\w*\n(.*?)\n *```$", re.DOTALL | re.MULTILINE)
_CODE_SPAN = re.compile(r"`[^`]*`")
_FORMULA = re.compile(r"\$\$([^$]+)\$\$|\$([^\s\d$][^$\n]*|\d+\^[^$\n]*)(?<! )\$")
_ROW = re.compile(r"^\|(?! ?:?-)(.*)\|$", re.MULTILINE)
_BETWEEN_CELLS = re.compile(r"(?<!\\)\|")
_LINK_TARGET = re.compile(r"\]\([^)]*\)")
# TeX has several ways to write one formula.
_NO_MEANING = re.compile(r"\s|\\left|\\right|\\[,;!]")
_BRACED_SIGN = re.compile(r"\{(\w)\}")


def parts_of(markdown: str) -> Counter[tuple[str, object]]:
    """A listing must be exact. A formula may differ in spacing, a cell in all but its words."""
    parts: Counter[tuple[str, object]] = Counter()
    parts.update(("listings", textwrap.dedent(code)) for code in _FENCE.findall(markdown))
    rest = _FENCE.sub("", markdown)
    for display, inline in _FORMULA.findall(_CODE_SPAN.sub("", rest)):
        parts["formulas", _BRACED_SIGN.sub(r"\1", _NO_MEANING.sub("", display or inline))] += 1
    for row in _ROW.findall(_LINK_TARGET.sub("", rest)):
        parts["rows", tuple(" ".join(words_of(cell)) for cell in _BETWEEN_CELLS.split(row))] += 1
    return parts


def measure(sources: Path, site: Path) -> tuple[Counter[str], Counter[str]]:
    """How many of each kind are intact, and how many there are, in the sources that it has."""
    intact: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for source in sorted(sources.glob("*.md")):
        built = [*site.rglob(f"{source.stem}.html"), *site.rglob(f"{source.stem}/index.html")]
        if not built:
            continue
        page = page_of(Labelled("", ""))
        found = parts_of(document_of(page, built[0].read_bytes(), Settings()).text)
        for part, count in parts_of(source.read_text(encoding="utf-8")).items():
            intact[part[0]] += min(count, found[part])
            total[part[0]] += count
    return intact, total


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(f"python -m {__package__}.fidelity", description=__doc__)
    parser.add_argument("sources", type=Path, help="a folder of Markdown files")
    parser.add_argument("sites", type=Path, nargs="+", help="folders of pages built from them")
    options = parser.parse_args(arguments)
    print(f"{'site':20}", *(f"{kind:>10}" for kind in _KINDS))
    for site in options.sites:
        intact, total = measure(options.sources, site)
        if not total:
            parser.exit(1, f"{site} has no page that is named like a file of {options.sources}.\n")
        print(f"{site.name:20}", *(f"{intact[kind]}/{total[kind]}".rjust(10) for kind in _KINDS))


if __name__ == "__main__":
    main()
