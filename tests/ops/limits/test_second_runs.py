"""Limits on what one run keeps for the next."""

from tests.ops.limits.cases import KIB, PLAIN, last_words, prose, texts_in
from tests.support.web import Answer, word_for

REFUSING_STEP = """
def refuse_letters(document, page):
    if page.url.endswith("/letter"):
        raise ValueError("not yet")
    return document
"""


def test_validators_and_a_dead_letters_copy_are_kept_whole(crawl, web):
    site = web.site("mills.test")
    etag, modified = f'"{"e" * 510}"', "Mon, 04 Mar 2019 12:00:00 GMT; length=".ljust(512, "1")
    page = site.page("/", ["/letter"])
    page.headers = {"ETag": etag, "Last-Modified": modified}

    def conditionally(request):
        sent = request.headers.get("if-none-match"), request.headers.get("if-modified-since")
        return Answer(status=304) if sent == (etag, modified) else page

    site.routes["/"] = conditionally
    text = prose(site.url("/letter"), 256 * KIB)
    site.routes["/letter"] = Answer(text, headers=PLAIN)
    (step := crawl.folder / "step.py").write_text(REFUSING_STEP)

    crawl.run("crawl", site.url(), "--step", f"{step}:refuse_letters")
    [letter] = crawl.letters()
    assert letter["value"].encode() == text and not letter.get("cut")

    crawl.run("dlq", "replay")
    crawl.run("crawl", "--recrawl-after", 0)
    assert crawl.outcomes()[site.url()] == "not-modified"
    texts = texts_in(crawl.run("export", "-", "--live").out)
    assert word_for(site.url()) in texts[site.url()]
    assert texts[site.url("/letter")].endswith(last_words(site.url("/letter")))
