import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spotcrawl.services.links.discovery import MAX_LINKS, Links, links_of
from spotcrawl.services.rules.content.sitemaps import MAX_SITEMAP_ENTRIES
from spotcrawl.services.rules.urls.normal import normalise
from tests.support.pages import NOW, page_at

SITE = "http://a.test"


def links(markup, **page):
    return links_of(page_at(**page), markup.encode(), NOW)


def paths(urls):
    return [url.removeprefix(SITE) for url in urls]


@pytest.mark.parametrize(
    ("markup", "found"),
    [
        (
            "<a href=b><A HREF='/c#x'><a href=/c?utm_source=d><a href=#top><a href>",
            ["/dir/b", "/c"],
        ),
        ('<a href="http://[x"><a href="tel:1"><a href=" /n?a=1&amp;b=2\n">', ["/n?a=1&b=2"]),
        ("<!-- <base href=/old/> --><a href=b><base href=/new/><base href=/late/>", ["/new/b"]),
        ("<base target=_top><base href='http://[x'><a href=b>", ["/dir/b"]),
        ("<base href=//b.test/><a href=/c>", ["http://b.test/c"]),
        ("<a href=/no rel='external NoFollow'><a href=/yes rel>", ["/yes"]),
        ("<meta name=robots content=nofollow><a href=/no>", []),
        ("<meta name=robots content=noindex><a href=/yes>", ["/yes"]),
        ("<a href=/a.jpg><a href=/x/x/x/><a href=/a.pdf><img src=/b>", ["/a.pdf"]),
        ("<script>'<a href=/no>'</script><!-- <a href=/no> -->", []),
        ("<link rel=next href=/2><area href=/m><iframe src=/f></iframe>", ["/2", "/m", "/f"]),
        ("<frameset><frame src=/menu></frameset>", ["/menu"]),
    ],
)
def test_links_are_resolved_and_filtered(markup, found):
    assert paths(links(markup).pages) == found


def test_the_same_href_leads_elsewhere_from_another_page():
    for url in ("http://a.test/x/", "http://a.test/y/", "https://b.test/x/"):
        hrefs = ["k", "/k", "//c.test/k", "?k"]
        markup = "".join(f"<a href='{href}'>" for href in hrefs)
        assert links(markup, url=url).pages == [normalise(href, url) for href in hrefs]


def test_a_query_is_written_in_the_pages_charset():
    body = "<meta charset=windows-1251><a href='/ж?q=ж'>".encode("cp1251")
    assert paths(links_of(page_at(), body, NOW).pages) == ["/%D0%B6?q=%E6"]


def test_markup_too_deep_to_parse_still_gives_its_links():
    assert paths(links("<div>" * 100_000 + "<a href=/inside>").pages) == ["/inside"]


def test_a_page_gives_only_so_many():
    markup = "".join(f"<a href=/p{n}></a>" for n in range(MAX_LINKS + 5))
    assert len(links(markup).pages) == MAX_LINKS


def test_a_rendered_page_gives_the_links_of_its_dom():
    assert paths(links("<a href=/sent><a href=/dom>", rendered=13).pages) == ["/dom"]


@pytest.mark.parametrize(
    "content", ["0; URL=/to", "0;url='/to'", "5 , Url = /to ", "0; /to", ".5;url=../to"]
)
def test_a_refresh_is_a_redirect(content):
    assert links(f'<meta content="{content}" http-equiv=Refresh>') == Links(refresh=f"{SITE}/to")
    assert (
        links("", headers=[("Refresh", content)], media_type="text/plain").refresh == f"{SITE}/to"
    )


@pytest.mark.parametrize(
    "content", ["30", "0;", "0; url=page", "x; url=/to", "0; url=javascript:1"]
)
def test_a_refresh_to_nowhere_else_is_none(content):
    assert links(f'<meta http-equiv=refresh content="{content}">') == Links()


def test_a_late_refresh_is_only_a_link():
    assert links('<meta http-equiv=refresh content="900; url=/out">') == Links([f"{SITE}/out"])


def sitemap(body):
    return links_of(page_at(f"{SITE}/map", role="sitemap"), body, NOW)


ONE, TWO = f"{SITE}/one", f"{SITE}/two?a=1&b=2"
ESCAPED = TWO.replace("&", "&amp;")


@pytest.mark.parametrize(
    "text",
    [
        f"<?xml version='1.0'?><urlset a='x'><url><loc>\n {ONE} </loc></url><loc>{ESCAPED}</loc>",
        f"Warning: x\n<urlset><loc>/one</loc><loc>{TWO}</loc><loc>{SITE}/cut-sho",
        f"<urlset><loc><![CDATA[{ONE}]]></loc><loc> <![CDATA[{TWO}]]> </loc></urlset>",
        f"<s:urlset><s:loc>{ONE}</s:loc><image:loc>/i</image:loc><s:loc>{TWO}</s:loc></s:urlset>",
        f"<urlset><!-- <loc>/old</loc> --><loc>{ONE}</loc><loc>/a.png</loc><loc>{TWO}</loc>",
        f"<rss><channel><item><link>{ONE}</link></item><item><link>{ESCAPED}</link></item></rss>",
        f"<feed><entry><link href='{ONE}'/></entry><link rel='x' href=\"{ESCAPED}\"/></feed>",
        f"<rdf:RDF><item rdf:about='{ONE}'></item><item><link>{ESCAPED}</link></item></rdf:RDF>",
        f"<rss><item><guid>{ONE}</guid></item><item><guid isPermaLink='false'>7</guid></item>"
        f"<item><guid>/?p=2</guid><link>{ESCAPED}</link></item>",
        f"<rss><item><title><![CDATA[<!-- <link>/no</link>]]></title><link>{ONE}</link></item>"
        f"<item><guid><![CDATA[ {TWO} ]]></guid></item>",
        f"{ONE}\r\n\r\nnot a URL\r\n{TWO}\r\n{ONE}",
    ],
)
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_every_form_of_sitemap_gives_its_pages(text, save):
    assert sitemap(save(text)).pages == [ONE, TWO]


@pytest.mark.parametrize(
    ("entry", "modified"),
    [
        ("<urlset><url><lastmod>2001-09-09</lastmod><loc>/one</loc></url>", 999_993_600),
        ("<urlset><url><loc>/one</loc><lastmod>2001-09-09T03:46:40+02:00</lastmod>", 1e9),
        ("<urlset><url><loc>/one</loc><lastmod>soon</lastmod></url>", None),
        ("<urlset><url><loc>/one</loc></url><url><lastmod>2001-09-09</lastmod></url>", None),
        ("<sitemapindex><sitemap><loc>/one</loc><lastmod>2001-09-09T01:46:40Z</lastmod>", 1e9),
        ("<rss><item><link>/one</link><pubDate>Sun, 09 Sep 2001 01:46:40 GMT</pubDate>", 1e9),
        ("<rdf:RDF><item><link>/one</link><dc:date>2001-09-09T01:46:40Z</dc:date>", 1e9),
        (
            "<feed><entry><link href='/one'/><published>2000-01-01T00:00:00Z</published>"
            "<updated>2001-09-09T01:46:40Z</updated>",
            1e9,
        ),
    ],
)
def test_an_entry_has_its_own_latest_date(entry, modified):
    assert sitemap(entry.encode()).modified.get(ONE) == modified


def test_an_index_gives_its_children_and_not_itself():
    body = b"<sitemapindex><sitemap><loc>/map</loc></sitemap><sitemap><loc>/1.xml.gz</loc>"
    assert sitemap(body) == Links(sitemaps=[f"{SITE}/1.xml.gz"], listing="sitemap")


def test_entities_are_never_expanded(tmp_path):
    (secret := tmp_path / "secret").write_text("secret")
    entities = f'<!ENTITY a "aaaa"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "{secret.as_uri()}">'
    body = f"<!DOCTYPE x [{entities}]><urlset><loc>/&b;</loc><loc>/&c;</loc><loc>/one</loc>"
    assert sitemap(body.encode()).pages == [ONE]


def test_a_sitemap_gives_only_so_many():
    body = "".join(f"{SITE}/p{n}\n" for n in range(MAX_SITEMAP_ENTRIES + 5))
    assert len(sitemap(body.encode()).pages) == MAX_SITEMAP_ENTRIES


PIECES = [b"<a href=", b"<base href=", b"<urlset>", b"<loc>", b"</loc>", b">", b"'", b"/", b"?"]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3)).map(b"".join))
def test_any_bytes_give_only_normalised_urls(body):
    for found in (links_of(page_at(), body, NOW), sitemap(body)):
        assert all(url == normalise(url) for url in found.pages)


@pytest.mark.parametrize(
    ("scope", "count"), [("prefix", 3), ("host", 3), ("domain", 4), ("web", 5)]
)
def test_links_that_plainly_leave_the_scope_are_not_resolved(scope, count):
    hrefs = ["/x", "http://WWW.a.test?y", "https:///a.test/z", "http://m.a.test/", "http://b.test/"]
    body = "".join(f'<a href="{href}">' for href in hrefs).encode()
    assert len(links_of(page_at("http://a.test/docs/"), body, 0, scope).pages) == count


def test_a_bot_check_leads_nowhere():
    rest = "<meta http-equiv=refresh content='1; url=/pass'><a href=/prove>Verify you are human</a>"
    assert links(f"<title>Just a moment...</title>{rest}") == Links()
    assert links(f"<title>Mills</title><p>{'Of stone. ' * 99}{rest}").pages == [f"{SITE}/prove"]


def test_the_feeds_and_sitemaps_that_a_page_names_are_links():
    markup = (
        "<link rel=alternate type=application/atom+xml href=/feed><link rel=sitemap href=/map>"
        "<link rel=alternate type=text/html href=/de><a href=/sitemap-1.xml.gz>"
    )
    assert paths(links(markup).pages) == ["/feed", "/map", "/sitemap-1.xml.gz"]
    assert "/feed" not in paths(links(markup, no_sitemaps=True).pages)


def test_each_dropped_link_has_its_rule():
    dropped = {
        f"{SITE}/a.png": "media",
        f"{SITE}/calendar/2091/05": "endless-calendar",
        "http://a.test:25/": "bad-port",
        "http://mills.onion/": "onion",
    }
    found = links("".join(f"<a href={url}>" for url in [*dropped, "http://a.test:8080/"]))
    assert found == Links(["http://a.test:8080/"], dropped=dropped)
    assert not links("<meta http-equiv=refresh content='0; url=//b.test:6667/'>").refresh
    assert links("<a href=/b>", url="http://a.test:6000/").pages == ["http://a.test:6000/b"]


@pytest.mark.parametrize(
    ("feed", "path"),
    [
        (b"""<feed><entry><link href="/it's"/></entry></feed>""", "/it's"),
        (b"<feed><entry><link href = '/one'/></entry></feed>", "/one"),
        (b'<feed xml:base="/a/"><entry xml:base="b/"><link href="c"/></entry></feed>', "/a/b/c"),
        (
            b'<?xml version="1.0" encoding="ISO-8859-1"?><rss><item><link>/caf\xe9</link></rss>',
            "/caf%C3%A9",
        ),
    ],
)
def test_a_feeds_links_are_read_as_xml_has_them(feed, path):
    assert paths(links_of(page_at(role="sitemap"), feed, NOW).pages) == [path]
