"""Histories of a few URLs in a short notation, and a consumer of `changes`."""

import json

from spotcrawl.services.corpus.changes import changes
from spotcrawl.services.corpus.documents import documents
from spotcrawl.services.corpus.tables import json_lines, open_tables
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.skips import Skip
from tests.support.store import NOON, document, settled, text

TEXTS = {"x": text("x"), "x'": text("x", 1), "x''": text("x", 2), "y": text("y"), "z": text("z")}
NAMES = {value: name for name, value in TEXTS.items()}


def url_of(host):
    return f"http://{host}.test/"


def host_of(url):
    return url.removeprefix("http://").removesuffix(".test/")


def event(word, at):
    """What the URL of a.test gave:

    a:x  a text          a:x>b  with b.test as its canonical URL      a:no-text  a skip reason
    a:>b a redirect      a:404  an error status                       a:failed   an outcome
    a:~b a temporary redirect            a:x=T  a text under the title T
    a:y@3  what `reextract` now makes of the fetch at time 3
    """
    host, gave = word.split(":")
    gave, _, fetched_at = gave.partition("@")
    gave, _, title = gave.partition("=")
    status = 302 if "~" in gave else 301
    gave, _, other = gave.replace("~", ">").partition(">")
    url = url_of(host)
    if gave in TEXTS or gave in set(Skip):
        fields = {"text": TEXTS[gave]} if gave in TEXTS else {"skipped": gave}
        fields["canonical_url"] = url_of(other) if other else None
        fields["title"] = title or None
        if fetched_at:
            return document(url, at=int(fetched_at), replayed_at=NOON + at, **fields)
        return document(url, at=at, **fields)
    if other:
        return settled(url, Outcome.REDIRECTED, at, status=status, target=url_of(other))
    if gave.isdigit():
        return settled(url, Outcome.HTTP_ERROR, at, status=int(gave))
    return settled(url, Outcome(gave), at)


def write(store, history, start=0):
    """One file of each table. Returns the time at which the history can go on."""
    events = [event(word, at) for at, word in enumerate(history.split(), start)]
    for kind in dict.fromkeys(map(type, events)):
        store.write(*(each for each in events if type(each) is kind))
    return start + len(events)


def summary(rows):
    return " ".join(sorted(f"{host_of(row['url'])}:{NAMES[row['text']]}" for row in rows))


def _rows(batches):
    return [json.loads(line) for batch in batches for line in json_lines(batch)]


def exported(settings, selection):
    with open_tables(settings) as tables:
        return _rows(documents(tables, tables.files(), selection))


def told(settings, cursor):
    with open_tables(settings) as tables:
        return _rows(changes(tables, cursor))


def apply(lines, copy):
    for line in lines:
        row = dict(line)
        change = row.pop("change")
        copy.pop(row.pop("moved_from", row["url"]), None)
        if change != "removed":
            copy[row["url"]] = row
