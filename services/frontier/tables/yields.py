"""What each form of URL has yielded, in one row for each host.

A form begins as a URL's own tokens. Once many different tokens have stood in one place, that place
becomes a wildcard, and the forms that are then the same are added up.
"""

import msgspec

from spotcrawl.services.frontier.tables.rows import Host, Yield, encode
from spotcrawl.services.rules.urls.forms import Form, wildcard_for
from spotcrawl.streams.state.table import Table

MAX_FORMS = 256  # of one host
MAX_VALUES = 10  # in one place
ESTABLISHED = 8  # requests, from which a form is never dropped to make room

_decode = msgspec.msgpack.Decoder(dict[Form, Yield]).decode


class Yields:
    """Those of one host."""

    def __init__(self, by_form: dict[Form, Yield]) -> None:
        self.by_form = by_form
        self._wildcards: set[Form] = set()  # the beginnings of forms, up to a wildcard
        for form in by_form:
            self._note_wildcards(form)

    def generalised(self, form: Form) -> Form:
        general: Form = ()
        for token in form:
            wild = (*general, wildcard_for(token))
            general = wild if wild in self._wildcards else (*general, token)
        return general

    def get(self, form: Form) -> Yield | None:
        return self.by_form.get(self.generalised(form))

    def add(self, form: Form) -> Yield | None:
        """None if the host has no room for another form."""
        general = self.generalised(form)
        if general in self.by_form:
            return self.by_form[general]
        if len(self.by_form) >= MAX_FORMS and not self._make_room():
            return None
        self.by_form[general] = Yield()
        self._open_crowded_place(general)
        return self.get(form)

    def _make_room(self) -> bool:
        rarest = min(self.by_form, key=lambda form: self.by_form[form].requests)
        if self.by_form[rarest].requests >= ESTABLISHED:
            return False
        del self.by_form[rarest]
        return True

    def _open_crowded_place(self, form: Form) -> None:
        others = list(self.by_form)
        for place, token in enumerate(form):
            others = [other for other in others if len(other) > place]
            wildcard = wildcard_for(token)
            values = {other[place] for other in others}
            if sum(wildcard_for(value) == wildcard for value in values) > MAX_VALUES:
                self._wildcards.add((*form[:place], wildcard))
                self._merge()
                return
            others = [other for other in others if other[place] == token]

    def _merge(self) -> None:
        """Until nothing changes, since one form may bring a wildcard that covers another."""
        while any(self.generalised(form) != form for form in self.by_form):
            merged: dict[Form, Yield] = {}
            for form, counts in self.by_form.items():
                general = self.generalised(form)
                self._note_wildcards(general)
                merged.setdefault(general, Yield()).add(counts)
            self.by_form = merged

    def _note_wildcards(self, form: Form) -> None:
        for place, token in enumerate(form):
            if token.startswith("*"):
                self._wildcards.add(form[: place + 1])


class YieldTable:
    """A row is changed in place, and `flush` writes it if it differs."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._open: dict[bytes, tuple[Yields, bytes | None]] = {}

    def of(self, host: Host) -> Yields:
        key = b"y" + host.number.to_bytes(6)
        if key not in self._open:
            stored = self._table.get(key)
            self._open[key] = (Yields(_decode(stored) if stored else {}), stored)
        yields, _ = self._open[key]
        return yields

    def flush(self) -> None:
        for key, (yields, stored) in self._open.items():
            encoded = encode(yields.by_form)
            if yields.by_form and encoded != stored:
                self._table.put(key, encoded)
        self._open.clear()
