"""A text, a title and a date as a document holds them, whatever its format."""

import re
from datetime import date

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_LONGEST_TITLE = 500
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DATE_FORMS = (
    re.compile(r"^\s*(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)"),
    re.compile(r"(?P<year>\d{4}) ?[年년] ?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?)"),
    re.compile(r"^\s*(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)"),
    re.compile(rf"\b{_MONTH} (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}})"),
    re.compile(rf"\b(?P<day>\d\d?) {_MONTH},? (?P<year>\d{{4}})"),
)


def without_controls(text: str) -> str:
    return _CONTROLS.sub("", text)


def one_line(title: str) -> str:
    return " ".join(title.split())[:_LONGEST_TITLE]


def date_in(text: str) -> str | None:
    """As YYYY-MM-DD. Forms such as 03/04/2020 are left alone: they name two different days."""
    text = text[:100].lower()
    for form in _DATE_FORMS:
        if found := form.search(text):
            month = found["month"]
            number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
            try:
                day = date(int(found["year"]), number, int(found["day"]))
            except ValueError:
                return None
            # What software writes when it has no date.
            unset = day.year < 1500 or day.year > 2100 or day == date(1970, 1, 1)
            return None if unset else day.isoformat()
    return None
