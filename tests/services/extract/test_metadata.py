import pytest
from selectolax.lexbor import LexborHTMLParser

from spotcrawl.services.extract.document import language_of
from spotcrawl.services.extract.fields import date_in
from spotcrawl.services.extract.html.metadata.dates import published_of
from spotcrawl.services.extract.html.metadata.declared import Declared
from spotcrawl.services.extract.html.metadata.titles import title_of
from tests.services.extract.pages import document, prose, sentence, story

TIME = '<time datetime="2020-03-04">4 March</time>'


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title> Tide\n mills </title>", "Tide mills"),
        ("<title>Tide mills | Guild</title><h1>Guild</h1><h1>Tide mills</h1>", "Tide mills"),
        ('<title>Guild</title><meta property="og:title" content="Tide mills">', "Tide mills"),
        ("<svg><title>Icon</title></svg><h1>Tide mills¶</h1>", "Tide mills"),
        ('<title>Mills</title><meta property="og:title" content="Guild"><h1>Mills</h1>', "Mills"),
        ('<title>Guild - Mills</title><meta property="og:site_name" content="Guild">', "Mills"),
        ('<title>Mills | Guild</title><h1><a href="/">Guild</a></h1>', "Mills"),
        ("<title>Mills - The Guild</title><h1>The Guild</h1><main><h2>Mills</h2>", "Mills"),
        ("<title>Guild</title><h1>How tide mills work</h1>", "How tide mills work"),
        ("<title>水车的历史_磨坊网</title><h1>水车的历史</h1>", "水车的历史"),
        ("<h1>10<sup>6</sup> litres</h1>", "10^6 litres"),
        ("<p>Text", None),
    ],
)
def test_title(html, title):
    tree = LexborHTMLParser(html)
    assert title_of(Declared(tree)) == title


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("2020-03-04T23:00:00-08:00", "2020-03-04"),
        ("2020/3/4", "2020-03-04"),
        ("20200304", "2020-03-04"),
        ("March 4th, 2020", "2020-03-04"),
        ("Wed, 04 Mar 2020 10:00:00 GMT", "2020-03-04"),
        ("03/04/2020", None),
        ("2020-02-30", None),
        ("0001-01-01", None),
        ("1970-01-01T00:00:00Z", None),
        ("yesterday", None),
    ],
)
def test_only_a_certain_date_is_read(text, day):
    assert date_in(text) == day


@pytest.mark.parametrize(
    ("html", "path", "day"),
    [
        ('<meta name="DC.date" content="2020-03-04">', "/2001/01/01/", "2020-03-04"),
        ('<script type="application/ld+json">{"datePublished":"2020-03-04"}', "/", "2020-03-04"),
        ('<b itemprop="datePublished">4 March 2020</b>', "/", "2020-03-04"),
        ('<meta name="date" content="soon">', "/2020/03/04/mills", "2020-03-04"),
        ('<time datetime="2020-03-04">Today</time>', "/", "2020-03-04"),
        ('<time datetime="2020-03-04"></time>' * 3, "/", None),
        (f'<h1>Mills</h1><div class="comments">{TIME}</div>', "/", None),
        (f"<h1>Mills</h1><aside>{TIME}</aside>", "/", None),
        (f'<h1>Mills</h1><article><h3><a href="/b">Weirs</a></h3>{TIME}</article>', "/", None),
        (f"<h1>Mills</h1><p>Updated {TIME}</p>", "/", None),
        (f'<h1>Mills</h1>{TIME}<p class="comment"><time>2021-01-01</time>', "/", "2020-03-04"),
        ('<script type=application/ld+json>{"comment":{"datePublished":"2020-03-04"}}', "/", None),
    ],
)
def test_the_most_trusted_date_wins(html, path, day):
    tree = LexborHTMLParser(html)
    assert published_of(Declared(tree, f"http://mills.test{path}")) == day


@pytest.mark.parametrize(
    ("text", "declared", "code"),
    [
        ("Stary młyn nad rzeką znowu miele zboże, tak jak przed wieloma laty.", "en", "pl"),
        ("הטחנה הישנה שעל שפת הנהר חזרה לפעול אחרי שנים רבות של שקט", "", "he"),
        ("河邊的舊磨坊在許多年之後又開始運轉了，村裡的人們都來觀看這個景象。", "", "zh"),
        (f"{sentence(1)}\x85\ufffe", "", "en"),
        ("1234", "pt-BR", "pt"),
        ("1234", "de, en", None),
        ("1234", "", None),
    ],
)
@pytest.mark.cld2
def test_the_text_decides_the_language_where_it_can(text, declared, code):
    assert language_of(text, declared) == code


@pytest.mark.parametrize(
    ("markup", "modified"),
    [
        ('<meta property="article:modified_time" content="2021-03-04T10:00:00Z">', "2021-03-04"),
        ('<script type="application/ld+json">{"dateModified":"2021-03-04"}</script>', "2021-03-04"),
        ('<meta itemprop="dateModified" content="2021-03-04">', "2021-03-04"),
        ('<time class="updated" datetime="2021-03-04">Thursday</time>', "2021-03-04"),
        ('<div class="comments"><time class="updated" datetime="2021-03-04"></time></div>', None),
    ],
)
def test_the_day_of_the_last_change_is_kept_apart(markup, modified):
    found = document(story(markup + prose("a")))
    assert (found.published, found.modified) == (None, modified)
