import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from spotcrawl.services.rules.content.tags import MAX_TAGS, TagScanner, TextScanner

ANCHORS = TagScanner("a")
PIECES = (
    *("<a href=", "<A HREF = ", "<a\nhref='", '<a title="', "<a/href=", "<abbr href=", "</a>"),
    *("<div ", "<p>", "</p ", "<b x=", " href=", "/one", "two", "'", '"', ">", "<", " ", "-"),
    *("<!--", "-->", "--!>", "<!-->", "<!x", "<?", "</ ", "<template>", "</template>"),
    *("<script>", "</script>", "</script ", "<style>", "</style>", "<textarea>", "</textarea>"),
    *("<title>", "</title>", "<iframe>", "</iframe>", "<noscript>", "</noscript>"),
    *("&amp;", "&amp", "&copy=1", "&copy ", "&#47;", "&#x2F", "&nothing;", "é"),
)


def scanned(markup):
    return {tag.get(b"href") for tag in ANCHORS(markup.encode())} - {""}


@pytest.mark.slow
@settings(max_examples=1500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_the_scan_finds_the_links_that_the_tree_has(pieces):
    markup = "<body>" + "".join(pieces) + "><a href=last>"
    in_tree = {node.attrs.get("href") or "" for node in LexborHTMLParser(markup).css("a")}
    assert scanned(markup) == in_tree - {""}


@pytest.mark.parametrize(
    ("markup", "links"),
    [
        ("<a href=1 href=2>", {"1"}),
        ("<a href='?a=1&copy=2&amp;b&para;'>", {"?a=1&copy=2&b¶"}),
        ("<div title='<a href=1>'><a href=2>", {"2"}),
        ("<script><!-- w('<script></script><a href=1>') --></script><a href=2>", {"2"}),
        ("<svg><title/><style/></svg><a href=1>", {"1"}),
        ("<a href=1", set()),
    ],
)
def test_only_real_tags_count(markup, links):
    assert scanned(markup) == links


@pytest.mark.timeout(60)  # a scan that went back over its input would take hours
@pytest.mark.parametrize(
    "piece",
    ["<a ", "<a x='", "<b ", "<", "<!--", "<script>", "<script ", "<style ", "<script/>", "&", "="],
)
def test_no_markup_makes_the_scan_quadratic(piece):
    markup = ("<a href=1>text" + piece * 300_000).encode()
    assert next(ANCHORS(markup)).get(b"href") == "1"
    assert len(list(ANCHORS(markup))) == 1
    assert TextScanner("nav")(markup).startswith("text")


def test_the_tags_of_one_page_are_bounded():
    assert len(list(ANCHORS(b"<a>" * (2 * MAX_TAGS)))) == MAX_TAGS


def test_text_is_without_scripts_and_the_named_elements():
    markup = b"<title>T</title><nav>a<nav>b</nav>c</nav><p>One &amp;<script>x</script><b>two"
    assert TextScanner("nav")(markup) == "One & two"
