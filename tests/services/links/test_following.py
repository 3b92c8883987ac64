import pytest

from spotcrawl.services.links.discovery import Links
from spotcrawl.services.links.following import Recent, hops_of, records_for, within_reach
from spotcrawl.topics.records import Seed, Task

SEED = Seed("http://a.test/docs/")
LINKS = ["http://a.test/docs/x", "http://www.a.test/blog", "http://m.a.test/", "http://b.test/"]


@pytest.mark.parametrize(
    ("scope", "count"), [("prefix", 1), ("host", 2), ("domain", 3), ("web", 4)]
)
def test_links_in_scope_are_grouped_by_domain(scope, count):
    found = within_reach(Task(SEED.url, SEED, scope=scope), Links(LINKS))
    assert found == {"a.test": LINKS[: min(count, 3)]} | (
        {"b.test": LINKS[3:]} if count > 3 else {}
    )


@pytest.mark.parametrize(("depth", "followed"), [(1, True), (2, False)])
def test_a_seeds_own_depth_limit_holds(depth, followed):
    task = Task(SEED.url, Seed(SEED.url, max_depth=2), depth)
    assert bool(within_reach(task, Links(LINKS))) is followed


def test_a_link_is_sent_again_only_if_it_may_reach_further():
    recent, task = Recent(), Task(SEED.url, SEED)
    assert [recent.unsent(LINKS, depth, task, Links()) for depth in (3, 3, 4, 2)] == [
        LINKS,
        [],
        [],
        LINKS,
    ]
    assert recent.unsent(LINKS, 5, Task(SEED.url, Seed(SEED.url, "web")), Links()) == LINKS


def test_recent_links_are_forgotten_in_time():
    recent, task = Recent(size=10), Task(SEED.url, SEED)
    for n in range(30):
        recent.unsent([f"http://a.test/{n}"], 1, task, Links())
    assert recent.unsent(["http://a.test/0", "http://a.test/29"], 1, task, Links()) == [
        "http://a.test/0"
    ]


def test_a_large_sitemap_goes_in_several_records_at_its_own_depth():
    task = Task(SEED.url, SEED, 2, "sitemap")
    records = list(records_for(task, [f"http://a.test/{n}" for n in range(2500)], Links()))
    assert [(len(found.urls), found.depth) for found in records] == [(1000, 2), (1000, 2), (500, 2)]


def test_a_refresh_is_a_redirect():
    links = Links(refresh="http://b.test/")
    [hop] = hops_of(Task(SEED.url, SEED), links)
    assert (hop.depth, hop.hops, hop.seed.url) == (0, 1, "http://b.test/")
    assert not list(hops_of(Task(SEED.url, SEED, hops=10), links))


def test_an_entry_of_a_sitemap_is_sent_again_only_with_a_new_date():
    recent, task, url = Recent(), Task(SEED.url, SEED, role="sitemap"), LINKS[0]
    readings = [Links(listing="sitemap", modified={url: date}) for date in (5.0, 5.0, 6.0)]
    assert [recent.unsent([url], 1, task, links) for links in readings] == [[url], [], [url]]
    [found] = records_for(task, LINKS[:2], readings[-1])
    assert (found.listing, found.modified) == ("sitemap", [6.0, 0.0])


@pytest.mark.parametrize(("first", "again"), [(2, []), (3, LINKS)])
def test_a_page_near_the_depth_limit_sends_the_deep_links_that_others_have_sent(first, again):
    recent, task = Recent(), Task(SEED.url, SEED, near_limit=True)
    recent.unsent(LINKS, first, task, Links())
    assert recent.unsent(LINKS, 4, task, Links()) == again


@pytest.mark.parametrize(("level", "children"), [(0, [1]), (4, [5]), (5, [])])
def test_levels_of_sitemap_indexes_are_counted_apart_from_redirects(level, children):
    task = Task(SEED.url, SEED, role="sitemap", hops=10, level=level)
    assert [hop.level for hop in hops_of(task, Links(sitemaps=LINKS[:1]))] == children
