"""Seeds from a file as people save it: a list, a table or JSON Lines."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

import msgspec

from spotcrawl.services.rules.urls.normal import PASSWORD_ADVICE, carries_password, seed_url
from spotcrawl.services.seeds.layout import (
    SETTING_NAMES,
    URL_NAMES,
    Layout,
    bare,
    cells_of,
    is_json,
    is_url,
    layout_of,
    name_in,
)
from spotcrawl.services.seeds.lines import MAX_LINE_LENGTH, Line, lines_of, name_of
from spotcrawl.streams.errors import UserError
from spotcrawl.topics.records import Seed

SAMPLE_LINES = 200
MAX_ROW_LINES = 50  # of a table's row whose quoted cell has line breaks

_SPREADSHEET_ERROR = r"(?:N/A|[A-Z/0]+[!?])"  # "#REF!" starts no comment
# A comment, or a line of nothing but delimiters and padding.
_NO_SEED = re.compile(rf"""\s*(?:"?#(?!{_SPREADSHEET_ERROR})|//\s|[\s,;|"\0\x1a-]*$)""").match
_LAST_COMMENT = re.compile(r"\s#.*")
_JSON_ARRAY = re.compile(r"""\s*\[\s*(?:["{]|$)""").match
_UNDECODED = "%EF%BF%BD"  # U+FFFD in a URL, which stands for bytes that made no sense
_EXPECTED = {
    "scope": "prefix, host, domain or web",
    "max_depth": "a whole number from 0 to 65535",
    "priority": "a whole number from -100 to 100",
}


def read_seeds(source: str, report: Callable[[str], None]) -> Iterator[Seed]:
    """`source` is a path, or "-" for standard input. A bad line goes to `report`."""
    name = name_of(source)
    lines = (line for line in lines_of(source) if not _NO_SEED(line.text))
    sample = list(islice(lines, SAMPLE_LINES))
    if sample and _JSON_ARRAY(sample[0].text):
        raise UserError(f"{name} is a JSON array. Make JSON Lines of it: jq -c '.[]'")
    layout = layout_of([Line(line.number, _LAST_COMMENT.sub("", line.text)) for line in sample])
    if layout.doubt:
        report(
            f'{name}: "{layout.doubt}" is on every line, and is read as part of the URL. '
            'If it separates columns, add a header that names one of them "url".'
        )
    settings = _setting_columns(layout, sample, lambda text: report(f"{name}: {text}"))
    password_reported = False
    for row in _rows(chain(sample, lines), layout):
        try:
            seeds = _seeds_in(row.text, layout, settings)
            if "\ufffd" in row.text and any(_UNDECODED in seed.url for seed in seeds):
                raise ValueError(
                    "its URL has bytes that are not text in the file's encoding (save it as UTF-8)"
                )
        except (ValueError, csv.Error) as error:
            report(f"{name}, line {row.number}: {error}; skipped.")
            continue
        if not password_reported and "@" in row.text and carries_password(row.text):
            password_reported = True
            report(f"{name}, line {row.number}: this seed {PASSWORD_ADVICE}.")
        yield from seeds


def _setting_columns(
    layout: Layout, sample: list[Line], report: Callable[[str], None]
) -> dict[str, int]:
    """Someone else's table may have a `priority` of "high", which is no reason to lose its rows."""
    columns = {}
    for column, name in enumerate(layout.header):
        if name in SETTING_NAMES:
            columns[SETTING_NAMES[name]] = column
    below_header = [line for line in sample if line.number > layout.header_line]
    rows = [cells_of(line.text, layout.delimiter) for line in below_header]
    for setting, column in list(columns.items()):
        values = [row[column] for row in rows if len(row) > column and row[column]]
        if sum(_is_valid(setting, value) for value in values) < len(values) / 2:
            report(f'the column "{setting}" does not hold {_EXPECTED[setting]}; ignored.')
            del columns[setting]
    return columns


def _rows(lines: Iterator[Line], layout: Layout) -> Iterator[Line]:
    """Joins the lines of a quoted cell. A quote that never closes costs no line but its own."""
    ahead: deque[Line] = deque()
    while True:
        row = ahead.popleft() if ahead else next(lines, None)
        if row is None:
            return
        if row.number <= layout.header_line and not is_json(row.text):
            continue
        if layout.delimiter and row.text.count('"') % 2:
            ahead.extend(islice(lines, MAX_ROW_LINES - len(ahead)))
            for _ in range(_lines_in_first_row([row, *ahead], layout.delimiter) - 1):
                more = ahead.popleft()
                row = Line(row.number, f"{row.text} {more.text}")
        yield row


def _lines_in_first_row(lines: list[Line], delimiter: str) -> int:
    reader = csv.reader((line.text for line in lines), delimiter=delimiter, strict=True)
    try:
        next(reader)
    except csv.Error:
        return 1
    return reader.line_num


def _seeds_in(line: str, layout: Layout, settings: dict[str, int]) -> list[Seed]:
    if len(line) > MAX_LINE_LENGTH:
        raise ValueError(f"it is longer than {MAX_LINE_LENGTH} characters")
    if is_json(line):
        return [_from_json(line)]
    if not layout.delimiter:
        return [Seed(url) for url in _urls_in(bare(_LAST_COMMENT.sub("", line)), layout)]
    if layout.column is None:
        cells = cells_of(_LAST_COMMENT.sub("", line), layout.delimiter)
        return [Seed(seed_url(cell)) for cell in cells if cell]
    cells = cells_of(line, layout.delimiter)
    if len(cells) == 1 and is_url(cells[0]):  # added to a table by hand
        return [Seed(seed_url(cells[0]))]
    if len(cells) <= layout.column or not cells[layout.column]:
        raise ValueError(f"column {layout.column + 1} has no URL")
    text = _LAST_COMMENT.sub("", cells[layout.column])
    if _repeats_header(text, layout):
        return []
    return [_seed(text, {name: cells[n] for name, n in settings.items() if n < len(cells)})]


def _urls_in(text: str, layout: Layout) -> list[str]:
    words = [word.rstrip(",;") for word in text.split()]
    if len(words) > 1 and all(map(is_url, words)) and ("://" in words[1]) == ("://" in words[0]):
        return list(map(seed_url, words))
    if "\t" in text or (len(words) > 1 and words[0].endswith("/") and is_url(words[0])):
        return [seed_url(words[0])]  # a note after the URL
    if _repeats_header(text, layout):
        return []
    return [seed_url(text)]


def _repeats_header(text: str, layout: Layout) -> bool:
    return bool(layout.header) and "." not in text and name_in(text) in layout.header


def _from_json(line: str) -> Seed:
    try:
        given = msgspec.json.decode(bare(line).removesuffix(","), type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError("it is not a JSON object on one line") from error
    fields = {name_in(name): value for name, value in given.items()}
    url = next((fields[name] for name in URL_NAMES if name in fields), None)
    if not isinstance(url, str):
        raise ValueError('it has no "url"')
    return _seed(bare(url), {SETTING_NAMES[x]: fields[x] for x in fields if x in SETTING_NAMES})


def _seed(url: str, settings: dict[str, Any]) -> Seed:
    given = {name: _value(name, x) for name, x in settings.items() if x not in ("", None)}
    return Seed(seed_url(url), **given)


def _value(setting: str, value: Any) -> Any:
    plain = value.strip().lower() if isinstance(value, str) else value
    try:
        return getattr(msgspec.convert({"url": "", setting: plain}, Seed, strict=False), setting)
    except msgspec.ValidationError as error:
        raise ValueError(f"{setting} is {value!a:.40}, not {_EXPECTED[setting]}") from error


def _is_valid(setting: str, value: str) -> bool:
    try:
        _value(setting, value)
    except ValueError:
        return False
    return True
