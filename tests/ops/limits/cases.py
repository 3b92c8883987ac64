"""What the cases of this package are made of: texts of a given size, and a crawl to share."""

import contextlib
import json
import random
from dataclasses import dataclass, field

from tests.support.crawls import Crawl
from tests.support.web import Answer, Web, word_for

KIB = 1 << 10
MIB = 1 << 20
PLAIN = {"Content-Type": "text/plain; charset=utf-8"}
UNFETCHED = "/unfetched/"  # excluded, so that thousands of URLs cost no requests
HANG_SECONDS = 900

# Not English, in which `export --clean` leaves out any text of over 100,000 words.
_GERMAN = (
    "die alte Mühle am Fluss wurde aus Stein und Holz von Leuten gebaut welche über den Berg kamen "
    "als das Korn in jeder Stadt an dieser stillen Küste teuer geworden war und niemand mehr wusste"
).split()


@dataclass
class Expected:
    """What shows that a case was honoured to its end."""

    texts: list[str] = field(default_factory=list)  # URLs whose text holds `word_for(url)`
    phrases: dict[str, str] = field(default_factory=dict)  # by URL, where that word will not do
    outcomes: dict[str, str] = field(default_factory=dict)
    opted_out: list[str] = field(default_factory=list)
    seed: str = ""  # if not the site's root


def last_words(url):
    return f"Im Kirchenbuch steht diese Mühle bis heute als {word_for(url)}."


def prose(url, size, between="\n\n"):
    """Exactly `size` bytes of paragraphs that end in `last_words(url)`."""
    pick = random.Random(url)
    ending = f".{between}{last_words(url)}".encode()
    text = bytearray()
    while len(text) < size:
        text += f"Und {' '.join(pick.choices(_GERMAN, k=200))}.{between}".encode()
    start = text[: text.rindex(b" ", 0, size - len(ending))]
    return bytes(start.ljust(size - len(ending), b"e") + ending)


def long_html(url, size):
    start = b"<!doctype html><title>Mills</title><article><h1>Mills</h1><p>"
    end = b"</p></article>"
    return start + prose(url, size - len(start) - len(end), "</p><p>") + end


def noise(size):
    """Letters that Kafka's compression cannot shorten."""
    letters = bytes(b"abcdefghijklmnopqrstuvwxyzABCDEF"[n % 32] for n in range(256))
    return random.Random(size).randbytes(size).translate(letters)


def redirect(location, headers=None):
    return Answer(status=302, headers={"Location": location, **(headers or {})})


class SharedCrawl(Crawl):
    """One crawl of many cases. A case is a function that fills a site and returns `Expected`."""

    def __init__(self, folder, brokers):
        self.web = Web()
        super().__init__(folder, self.web, brokers)
        self.settings["timeout"] = 300  # busy cores are no fault
        self.expected = {}

    def crawl(self, cases, *options):
        seeds = []
        for case in cases:
            site = self.web.site(f"{case.__name__.replace('_', '-')[:63]}.test")
            site.web = self.web  # for a case that needs a second site
            self.expected[case] = case(site)
            seeds.append(self.expected[case].seed or site.url())
        self.run("crawl", *seeds, "--exclude", UNFETCHED, *options)
        self.read_output()

    def run(self, *arguments, status=0):
        return self.start(*arguments).finish(status, HANG_SECONDS)

    def read_output(self):
        self.texts = texts_in(self.run("export", "-").out)
        self.ends = self.outcomes()
        query = "select url, reason, detail from skipped"
        rows = map(json.loads, self.run("sql", query, "--format", "json").out.splitlines())
        self.skipped = {row["url"]: row for row in rows}

    def check(self, case):
        expected = self.expected[case]
        phrases = {url: word_for(url) for url in expected.texts} | expected.phrases
        for url, phrase in phrases.items():
            is_exported = phrase in self.texts.get(url, "")  # or pytest would print megabytes
            assert is_exported, (url, self.ends.get(url), self.skipped.get(url))
        assert {url: self.ends.get(url) for url in expected.outcomes} == expected.outcomes
        for url in expected.opted_out:
            assert self.skipped[url]["reason"] == "opted-out"
            assert url not in self.texts

    def close(self):
        with contextlib.closing(self.web):
            super().close()


def texts_in(json_lines):
    rows = map(json.loads, json_lines.splitlines())
    return {row["url"]: row["text"] for row in rows}
