"""The page in Chromium, on made-up states."""

import pytest
from playwright.sync_api import expect

from spotcrawl.ops.dashboard.server import Site
from spotcrawl.ops.dashboard.view import View
from spotcrawl.streams.dead_letters import DeadLetter
from spotcrawl.streams.process.http import serve
from spotcrawl.topics.records import Document, DomainStatus
from tests.ops.dashboard.reports import report_of

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


@pytest.fixture
def view():
    made = View("crawl")
    made.url = f"http://{serve('127.0.0.1:0', Site(made, '127.0.0.1:0').answer)}/"
    return made


def test_domains_can_be_searched_and_sorted(page, view):
    mills = DomainStatus("mills.test", queued=30, fetched=9)
    river = DomainStatus("river.test", queued=20, fetched=10, errors=2, last_error="HTTP 503")
    view.show(report_of(mills, river, DomainStatus("coast.test", state="paused")), True)
    page.goto(view.url)
    names = page.locator("#domains td:first-child")
    expect(names).to_have_text(["mills.test", "river.test", "coast.test paused"])
    expect(page.locator("#some-domains")).to_be_visible()
    page.get_by_role("button", name="Fetched").click()
    expect(names).to_have_text(["river.test", "mills.test", "coast.test paused"])
    page.get_by_role("button", name="Fetched").click()
    expect(names).to_have_text(["coast.test paused", "mills.test", "river.test"])
    for words, found in (
        ("MILL", "mills.test"),
        ("503", "river.test"),
        ("www.Mills.test", "mills.test"),
        (" https://docs.river.test:8443/a/b?c=coast.test#d ", "river.test"),
        ("mills.test/about", "mills.test"),
        ("windmills.test", "No domain matches."),
        ("(", "No domain matches."),
    ):
        page.get_by_role("searchbox").fill(words)
        expect(names).to_have_text([found])


def test_crawled_text_stays_text_and_fits_a_narrow_window(page, view):
    long = "a" * 400
    domain = DomainStatus(MARKUP, errors=1, last_error=f"{MARKUP}\u202e{long}", state="paused")
    counts = {MARKUP: 1}
    view.show(report_of(domain, hosts_paused=1, outcomes=counts, texts=counts, skips=counts))
    view.add_text(Document(f"javascript:{long}", 0, "", f"{MARKUP} {long}", MARKUP, MARKUP))
    view.add_letter(DeadLetter(MARKUP, MARKUP, 1e300, f"javascript:{long}"))
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(view.url)
    for part in (
        "#domains",
        "#letters",
        "#waiting",
        "#outcomes",
        "#texts",
        "#languages",
        "#skipped",
    ):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator("#domains")).to_contain_text(r"\u202e")
    page.locator("#texts summary").click()
    assert page.locator("main :is(img, script, a)").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert all(url.startswith(view.url) for url in asked)


def test_it_says_what_state_the_crawl_is_in(page, view):
    page.goto(view.url)
    expect(page.locator("#domains")).to_contain_text("No domains yet.")
    for state, report in (("Paused", {"paused": True}), ("Not running", {"running": 0})):
        view.show(report_of(**report))
        expect(page.get_by_role("status")).to_have_text(state)
    page.route("**/state.json", lambda route: route.abort())
    expect(page.get_by_role("alert")).to_contain_text("server does not answer")


def test_the_table_goes_on_while_a_name_is_selected(page, view):
    view.show(report_of(DomainStatus("mills.test", queued=9), DomainStatus("river.test", queued=1)))
    page.goto(view.url)
    page.get_by_role("cell", name="river.test").select_text()
    for mills, river, order in ((5, 7, ["river", "mills"]), (8, 2, ["mills", "river"])):
        view.show(report_of(DomainStatus("mills.test", mills), DomainStatus("river.test", river)))
        expect(page.locator("#domains td:first-child")).to_contain_text(order)
        expect(page.locator('[data-key="river.test"] td').nth(2)).to_have_text(str(river))
        assert page.evaluate("getSelection().toString()").strip() == "river.test"


def test_the_newest_dead_letters_are_shown_whichever_partition_is_read_last(page, view):
    view.show(report_of())
    for partition in range(4):
        for n in range(partition, 271, 4)[::-1] if partition else range(0, 271, 4):
            view.add_letter(DeadLetter("fetch", "HTTP 500", 1.8e9 + n, f"http://a.test/{n}"))
    page.goto(view.url)
    newest = [f"http://a.test/{n}" for n in range(270, 70, -1)]
    expect(page.locator("#letters td:nth-child(3)")).to_have_text(newest)
    expect(page.locator("#letter-note")).to_contain_text("the newest 200 of 271")


def test_on_a_phone_errors_are_beside_their_names_and_buttons_fit_a_finger(page, view):
    error = "certificate verify failed: unable to get local issuer certificate"
    view.show(report_of(DomainStatus("parish-records.test", 1200, 900, 600, 283, error)))
    view.add_letter(DeadLetter("fetch", error, 1.8e9, "https://parish-records.test/" + "a/" * 40))
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(view.url)
    expect(page.get_by_role("cell", name=error)).to_have_count(2)
    for cell in page.locator("td:visible").all():
        box = cell.bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= 390
    for control in page.locator("button, input").all():
        box = control.bounding_box()
        assert min(box["width"], box["height"]) >= 44 and box["x"] + box["width"] <= 390


def test_it_shows_the_product_and_keeps_a_text_that_is_being_read(page, view):
    def add_texts(numbers):
        for n in numbers:
            view.add_text(Document(f"http://a.test/{n}", n, "", f"On mill {n}.", f"Mill {n}"))

    view.show(report_of(texts={"en": 1200, "de": 30}, skips={"bot-check": 400}))
    add_texts(range(2))
    page.goto(view.url)
    expect(page.locator("#documents")).to_have_text("1,230")
    expect(page.locator("#languages li")).to_have_text(["English1,200", "German30"])
    expect(page.locator("#skipped")).to_contain_text("bot-check400the server sent a bot check")
    page.get_by_text("Mill 0", exact=True).click()
    add_texts(range(2, 9))
    expect(page.locator("#texts strong")).to_have_text([f"Mill {n}" for n in (8, 0, 7, 6, 5)])
    expect(page.locator("#texts pre:visible")).to_have_text("On mill 0.")


def test_marks_of_direction_are_obeyed_and_hints_name_the_folder(page):
    view = View("crawl", " --dir mills")
    view.show(report_of(texts={"he": 661}))
    view.add_letter(DeadLetter("fetch", "timeout", 1, "http://mills.test/"))
    page.goto(f"http://{serve('127.0.0.1:0', Site(view, '127.0.0.1:0').answer)}/")
    expect(page.locator("#letter-note")).to_contain_text("spotcrawl dlq replay --dir mills")
    expect(page.locator("#texts")).to_have_text("The latest pages gave no text.")
    view.add_text(Document("http://mills.test/", 0, "", "שלום\u200f! \u202e", "שלום\u200f!"))
    expect(page.locator("#texts strong")).to_have_text("שלום\u200f!")
    assert page.locator("#texts pre").text_content() == "שלום\u200f! \\u202e"
