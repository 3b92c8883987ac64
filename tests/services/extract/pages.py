"""Small pages, and the documents that they give."""

import random

from selectolax.lexbor import LexborHTMLParser

from spotcrawl.services.extract.document import document_of
from spotcrawl.services.extract.html.walk.outline import Outline
from spotcrawl.services.extract.html.write import markdown_of
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.records import Page, Seed, Task
from tests.support.web import WORDS


def sentence(seed, words=40):
    return " ".join(random.Random(seed).choices(WORDS, k=words)).capitalize() + "."


def prose(seed, paragraphs=4):
    return "".join(f"<p>{sentence(f'{seed} {n}')}</p>" for n in range(paragraphs))


def links(name, count=8):
    items = "".join(f'<li><a href="/{n}">{name} number {n}</a></li>' for n in range(count))
    return f"<ul>{items}</ul>"


def story(main, head="", around=""):
    return (
        f"<!doctype html><html><head>{head}<title>Tide mills</title></head><body>"
        f"<nav>{links('Section')}</nav><main><article><h1>Tide mills</h1>{main}</article></main>"
        f"{around}<footer><p>Printed by the millers' guild.</p></footer></body></html>"
    )


def written(html):
    """All of it as Markdown, with no choice of the main text."""
    return markdown_of(Outline(LexborHTMLParser(f"<body>{html}").body).blocks)


def in_story(html, **settings):
    """What is left of it in the middle of an article."""
    text = document(story(prose("a", 2) + html + prose("z", 2)), **settings).text
    return text.split(sentence("a 1"))[1].split(sentence("z 0"))[0].strip()


def document(
    body, media_type="text/html", headers=(), url="http://mills.test/", status=200, **settings
):
    page = Page(
        task=Task(url, Seed(url)),
        id="urn:uuid:1",
        fetched_at=5.0,
        media_type=media_type,
        status=status,
        headers=list(headers) or [("Content-Type", f"{media_type}; charset=utf-8")],
    )
    value = body.encode() if isinstance(body, str) else body
    return document_of(page, value, Settings(**settings))
