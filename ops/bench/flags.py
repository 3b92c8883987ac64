"""The cost of the columns that describe a text, and how its flags compare with datatrove's filters.

Needs `pip install datatrove spacy`.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from spotcrawl.ops.bench.quality import page_of
from spotcrawl.services.extract.document import document_of
from spotcrawl.services.extract.html.metadata.dates import modified_of, published_of
from spotcrawl.services.extract.html.metadata.declared import Declared
from spotcrawl.services.extract.html.metadata.licenses import license_of
from spotcrawl.services.extract.labelled import FORMATS, Labelled, read_labelled
from spotcrawl.services.rules.quality.prose import prose_of
from spotcrawl.services.rules.quality.rules import quality_of
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.records import Document


def seconds_for(page: Labelled, document: Document) -> float:
    declared = Declared(LexborHTMLParser(page.html), page.url)
    published_of(declared)
    started = time.process_time()
    modified_of(declared)
    license_of(declared, page.url)
    quality_of(document.text, document.language)
    return time.process_time() - started


def datatrove_drops(text: str) -> bool:
    from datatrove.data import Document as Theirs
    from datatrove.pipeline import filters

    rules = (
        filters.GopherRepetitionFilter,
        filters.GopherQualityFilter,
        filters.FineWebQualityFilter,
    )
    return any(rule().filter(Theirs(text, id="")) is not True for rule in rules)


def main() -> None:
    parser = argparse.ArgumentParser(f"python -m {__package__}.flags", description=__doc__)
    parser.add_argument("pages", type=Path, nargs="+", help=FORMATS)
    seconds = []
    english = []
    others: Counter[str] = Counter()
    counts: dict[str, Counter[str]] = {"prose": Counter(), "technical": Counter()}
    for page in read_labelled(*parser.parse_args().pages):
        document = document_of(page_of(page), page.html.encode(), Settings())
        if not document.text:
            continue
        seconds.append(seconds_for(page, document))
        if document.language == "en":
            english.append(document)
        else:
            others.update(texts=1, flagged=bool(document.quality_flags))
    print(f"{1000 * sum(seconds) / len(seconds):.2f} ms a page, over {len(seconds)} pages")
    print(f"Other languages: {dict(others)}")
    for document in english:
        flagged = bool(document.quality_flags)
        dropped = datatrove_drops(document.text)
        sort = "technical" if prose_of(document.text).is_technical else "prose"
        counts[sort].update(texts=1, flagged=flagged, dropped=dropped, same=flagged == dropped)
    for sort, count in counts.items():
        print(f"English, {sort}: {dict(count)}")


if __name__ == "__main__":
    main()
