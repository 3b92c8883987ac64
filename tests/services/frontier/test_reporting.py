"""What a partition tells of its domains."""

from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Round
from tests.services.frontier.driver import GONE, A, B, Driver, failure, urls


def errors_of(driver):
    return {each.domain: (each.errors, each.last_error) for each in driver.details[0].domains}


def test_a_domains_errors_are_its_urls_that_ended_in_one():
    driver = Driver()
    driver.answers = {url: {"outcome": Outcome.HTTP_ERROR, "status": 403} for url in urls(20)}
    driver.answers[f"{B}/robots.txt"] = {"outcome": Outcome.TLS_ERROR, "detail": "expired"}
    driver.answers["http://c.test/"] = failure(500)  # three attempts
    driver.seed(*urls(20), *urls(5, B), "http://c.test/")
    driver.run()
    errors = errors_of(driver)
    assert errors["a.test"] == (20, "HTTP 403") and errors["c.test"] == (1, "HTTP 500")
    assert errors["b.test"][0] == 5 and "expired" in errors["b.test"][1]

    driver.answers = {f"{A}/0": driver.answers[f"{A}/0"]}
    driver.send(Round(driver.now))
    driver.run()
    assert errors_of(driver)["a.test"] == (1, "HTTP 403")


def test_the_details_are_whole_as_soon_as_nothing_is_left_to_do():
    driver = Driver()
    driver.seed(*urls(3))
    while driver.leases:
        driver.serve(driver.leases[0])
    assert driver.details[0].domains[0].fetched == 3


def test_a_page_counts_once_through_a_second_round():
    driver = Driver()
    driver.seed(*urls(5))
    driver.run()
    driver.send(Round(driver.now))
    assert driver.total("queued") >= 5 and driver.totals[0].outcomes == {"fetched": 5}
    driver.answers = {f"{A}/0": GONE, f"{A}/1": {"outcome": Outcome.NOT_MODIFIED, "status": 304}}
    driver.run()
    assert driver.totals[0].outcomes == {"fetched": 3, "not-modified": 1, "http-error": 1}
    assert (driver.details[0].domains[0].fetched, driver.total("page_responses")) == (4, 9)
