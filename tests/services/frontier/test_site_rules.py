"""What the frontier does with [[site]] rules."""

import pytest

from spotcrawl.services.settings.sites import Site
from spotcrawl.topics.outcomes import Outcome
from tests.services.frontier.driver import A, B, Driver

ROBOTS = {"robots": "User-agent: *\nDisallow: /\nCrawl-delay: 7\n"}
LOCKED = {"outcome": Outcome.HTTP_ERROR, "status": 401}


def test_robots_txt_is_ignored_only_under_the_rule_and_the_line_is_passed_on():
    driver = Driver(site_rules=(Site(f"{A}/wiki/", ignore=("robots.txt",)),))
    driver.answers = {f"{A}/robots.txt": ROBOTS, f"{B}/robots.txt": ROBOTS}
    tasks = []
    driver.answers[f"{A}/wiki/a"] = lambda task: tasks.append(task) or {}
    driver.seed(f"{A}/wiki/a", f"{A}/wikis", f"{B}/wiki/a")
    driver.run()
    assert [task.forbidden_by for task in tasks] == ["robots.txt line 2: Disallow: /"]
    refused = {each.url for each in driver.settled if each.outcome is Outcome.ROBOTS_DISALLOWED}
    assert refused == {f"{A}/wikis", f"{B}/wiki/a"}


@pytest.mark.parametrize(("delay", "rate"), [(0.01, (10, 0.01)), (0, None), (3, (10, 1))])
def test_a_site_has_its_own_delay_which_the_default_window_does_not_undo(delay, rate):
    driver = Driver(delay=1, site_rules=(Site(f"{A}/", delay=delay),))
    driver.seed(f"{A}/", f"{B}/")
    driver.now += 5
    driver.step()
    paces = {lease.origin: (lease.delay, lease.rate) for lease in driver.leases}
    assert paces == {A: (delay, rate), B: (1, (10, 1))}


def test_a_new_login_has_its_site_fetched_again_and_no_other():
    driver = Driver()
    driver.answers = {f"{A}/": LOCKED, f"{B}/": LOCKED}
    driver.seed(f"{A}/", f"{B}/")
    driver.run()
    rules = (Site(f"{A}/", basic_auth="ann:${PASSWORD}"),)
    for site_rules, again in ((rules, [f"{A}/"]), (rules, []), ((), [])):
        driver.asked.clear()
        driver.restart(site_rules=site_rules)
        driver.run()
        assert driver.pages() == again


def test_a_link_that_would_end_the_session_is_not_followed():
    driver = Driver(site_rules=(Site(f"{A}/", cookies="/cookies.txt"),))
    ending = ["/logout", "/doku.php?id=a&do=logout", "/wiki/Special:UserLogout", "/logout.action"]
    harmless = ["/wiki/How_to_log_out", "/logouts", "/api/logout.html"]
    driver.find([A + path for path in ending + harmless])
    driver.run()
    assert set(driver.pages()) == {A + path for path in harmless}


def test_a_link_that_changes_something_is_not_followed_with_a_login():
    driver = Driver(site_rules=(Site(f"{A}/", basic_auth="ann:${PASSWORD}"),))
    acting = ["/post.php?action=trash&_wpnonce=1f", "/w?title=A&action=rollback&token=1f"]
    harmless = ["/list?page_token=1f", "/file?token=1f", "/wiki/csrf"]
    driver.find([A + path for path in acting + harmless])
    driver.run()
    assert set(driver.pages()) == {A + path for path in harmless}
