"""Works out from a seed file's first lines whether it is a table, and where its URLs are.

csv.Sniffer cannot choose the delimiter: it would cut a list of URLs at the commas within them.
"""

import csv
import re
import string
from collections import Counter
from dataclasses import dataclass, field

from spotcrawl.services.rules.urls.normal import seed_url
from spotcrawl.services.seeds.lines import Line

HEADER_DELIMITERS = "\t,;|"  # not the space, which the name of a column may hold
DELIMITERS = HEADER_DELIMITERS + " "
# The best first: a table may have both a `site` and a `url`.
URL_NAMES = (
    *("url", "urls", "uri", "seed", "seeds", "link", "links", "href", "loc", "address"),
    *("website", "websites", "homepage", "origin", "domain", "domains", "host", "hostname"),
    *("site", "sites"),
)
SETTING_NAMES = {
    "scope": "scope",
    "max_depth": "max_depth",
    "maxdepth": "max_depth",
    "priority": "priority",
}

_PADDING = string.whitespace + "\0\x1a\xa0\u200b\u200e\u200f\u2060\u202f\u3000"
_QUOTES = {'"': '"', "'": "'", "<": ">", "“": "”", "‘": "’"}
_NOT_A_LETTER = re.compile(r"[\W_]+")
_MIN_SHARE_WITH_SIGNS = 0.25  # of the lines, that must show that a delimiter is no part of the URL


@dataclass
class Layout:
    delimiter: str = ""  # none: a line is one URL
    column: int | None = 0  # None: every cell is a URL
    header_line: int = 0  # this line and those above it hold no seeds
    header: list[str] = field(default_factory=list)
    doubt: str = ""  # a delimiter that is on every line, and was taken as part of the URLs


def bare(cell: str) -> str:
    """Without the padding and quotes that copying and spreadsheets add."""
    cell = cell.strip(_PADDING)
    if len(cell) > 1 and _QUOTES.get(cell[0]) == cell[-1]:
        return cell[1:-1].strip(_PADDING)
    return cell


def name_in(cell: str) -> str:
    return _NOT_A_LETTER.sub("_", cell.lower()).strip("_")


def cells_of(line: str, delimiter: str) -> list[str]:
    if not delimiter:
        return [bare(line)]
    if delimiter == " ":
        line = line.strip()
    elif '"' not in line:
        return [bare(cell) for cell in line.split(delimiter)]
    return [bare(x) for x in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def is_url(cell: str) -> bool:
    try:
        seed_url(cell)
    except ValueError:
        return False
    return True


def is_json(text: str) -> bool:
    return text.lstrip().startswith("{")


def layout_of(sample: list[Line]) -> Layout:
    """`sample` has neither blank lines nor comments."""
    sample = [line for line in sample if not is_json(line.text)]
    return _by_header(sample) or _by_content(sample)


def _by_header(sample: list[Line]) -> Layout | None:
    """The last line that names a column of URLs before the first line that has a URL."""
    layout = None
    for index, line in enumerate(sample):
        splits = {delimiter: cells_of(line.text, delimiter) for delimiter in HEADER_DELIMITERS}
        if any(is_url(cell) for cells in splits.values() for cell in cells):
            break
        delimiter = max(splits, key=lambda each: len(splits[each]))
        if len(splits[delimiter]) == 1:
            delimiter = ""
        names = [name_in(cell) for cell in cells_of(line.text, delimiter)]
        if not delimiter and names[0] not in URL_NAMES:
            continue  # a title, such as "Our sites"
        scores = _scores([cells_of(below.text, delimiter) for below in sample[index + 1 :]])
        for column in _columns_named_for_urls(names):
            if scores[column] or not scores:
                layout = Layout(delimiter, column, line.number, names)
                break
    return layout


def _columns_named_for_urls(names: list[str]) -> list[int]:
    """The best first: `url` comes before `domain`, and both before `image_url`."""
    exact = [column for best in URL_NAMES for column, name in enumerate(names) if name == best]
    partial = [column for column, name in enumerate(names) if {*name.split("_")} & {*URL_NAMES}]
    return exact + partial


def _scores(rows: list[list[str]]) -> Counter[int]:
    """For each column, how much it looks like URLs. `report.pdf` could be a bare name."""
    scores: Counter[int] = Counter()
    for row in rows:
        for column, cell in enumerate(row):
            if is_url(cell):
                scores[column] += 2 if "://" in cell else 1
    return scores


def _by_content(sample: list[Line]) -> Layout:
    doubt = ""
    for delimiter in DELIMITERS:
        rows = {line: cells_of(line.text, delimiter) for line in sample}
        with_url = [line for line in sample if any(map(is_url, rows[line]))]
        split = {line: rows[line] for line in with_url if len(rows[line]) > 1}
        if len(split) <= len(with_url) / 2:
            continue
        with_signs = sum(_is_split(line.text, row, delimiter) for line, row in split.items())
        if with_signs < len(split) * _MIN_SHARE_WITH_SIGNS:
            if not doubt and len(split) == len(with_url):
                doubt = delimiter
            continue
        cells = [cell for row in split.values() for cell in row if cell]
        one_kind = len(sample) == 1 or len({"://" in cell for cell in cells}) == 1
        if one_kind and all(map(is_url, cells)):
            return Layout(delimiter, column=None)
        column = _scores(list(split.values())).most_common(1)[0][0]
        return Layout(delimiter, column, _last_title(rows, column))
    return Layout(doubt=doubt)


def _is_split(line: str, row: list[str], delimiter: str) -> bool:
    """A URL may hold commas too. These are the signs that this line is more than one URL."""
    if delimiter == "\t" or not is_url(bare(line)) or row[0].endswith("/") or not row[-1]:
        return True
    return "://" in row[1] or (delimiter != " " and (" " in line.strip() or '"' in line))


def _last_title(rows: dict[Line, list[str]], column: int) -> int:
    """Titles and headers in any language: the first lines, if they do not even try to be URLs."""
    last = 0
    for line, row in rows.items():
        if len(row) > column and ("." in row[column] or "/" in row[column]):
            break
        last = line.number
    return last
