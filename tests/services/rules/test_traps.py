import pytest

from spotcrawl.services.rules.urls.traps import is_media, trap_in
from tests.support.pages import NOW


@pytest.mark.parametrize(
    ("url", "rule"),
    [
        ("a.test/news/news/news/", "repeating-segments"),
        ("a.test/news/shop/news/shop/", "repeating-segments"),
        ("a.test/x/x/x/x/page.html", "repeating-segments"),
        ("a.test/1/2/1/2/1/2/1", "repeating-segments"),
        ("a.test/?a=1&a=1&a=1", "repeating-parameters"),
        ("a.test/in?next=/in?next=/in?next=/in?next=/", "repeating-parameters"),
        ("a.test/in?next=%2525252F", "repeating-parameters"),
        ("a.test/?a=1&amp;amp;amp;b=2", "repeating-parameters"),
        ("a.test/calendar/2031/05", "endless-calendar"),
        ("a.test/calendar/2031", "endless-calendar"),
        ("a.test/kalender/1987-02/", "endless-calendar"),
        ("a.test/events/2028/1/", "endless-calendar"),
        ("a.test/rooms/2040-01-31", "endless-calendar"),
        ("a.test/view?month=5&year=2031", "endless-calendar"),
        ("a.test/view?date=20310501", "endless-calendar"),
        ("a.test/view?from=2031%2F05%2F01&x=1", "endless-calendar"),
        ("a.test/" + "/".join(map(str, range(30))), "overlong"),
        ("a.test/" + "x" * 2048, "overlong"),
        ("www.www.www.a.test/", "endless-subdomains"),
        ("b.c.d.e.f.g.h.a.test/", "endless-subdomains"),
    ],
    ids=lambda value: value[:40],
)
def test_a_trap_is_named(url, rule):
    assert trap_in(f"http://{url}", NOW) == rule


@pytest.mark.parametrize(
    "url",
    [
        "a.test/acme/acme/blob/main/acme/x.py",
        "a.test/docs/en/docs/",
        "a.test/2001/01/01/01/",
        "a.test/1969/07/20/",
        "a.test/events/2009/05/",
        "a.test/events/2027/12/",
        "a.test/events/2031",
        "a.test/calendar/event/2999",
        "a.test/calendar/2031/05/total-eclipse",
        "a.test/product/2050/12",
        "a.test/forecast?year=2050",
        "a.test/calendar?id=2345",
        "a.test/?tag=a&tag=b&tag=c",
        "127.1.1.1:8080/",
        "www.cs.faculty.uni.ac.test/",
    ],
)
def test_an_ordinary_url_is_no_trap(url):
    assert trap_in(f"http://{url}", NOW) is None


@pytest.mark.parametrize("names", [["a/"], ["news/", "shop/"], ["a/", "b/", "c/"], ["x/y/"]])
def test_relative_links_stop_growing_a_path(names):
    urls = ["http://a.test/"]
    for url in urls:
        urls += [url + name for name in names if not trap_in(url + name, NOW)]
        assert len(urls) < 100


@pytest.mark.parametrize(
    ("url", "media"),
    [
        ("a.test/film.MP4?t=1", True),
        ("a.test/source.tar.gz", True),
        ("a.test/paper.pdf", False),
        ("a.test/wiki/Node.js", False),
        ("a.test/view?file=a.png", False),
        ("a.zip/", False),
    ],
)
def test_media_is_known_by_its_extension(url, media):
    assert is_media(f"http://{url}") == media
