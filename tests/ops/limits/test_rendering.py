"""Pages that are just within the rows "Rendering"."""

import json

import pytest

from tests.ops.limits.cases import KIB, MIB, Expected, noise, redirect
from tests.support.tools import need
from tests.support.web import Answer, article


def writing(url):
    """Its word is not in its source, so only a run can put it into the text."""
    backwards = json.dumps(article(url).body.decode()[::-1])
    return f"document.body.innerHTML = [...{backwards}].reverse().join('');"


def script(source):
    return Answer(source.encode(), headers={"Content-Type": "text/javascript"})


def body_and_dom(site):
    """The comment is in both."""
    comment = noise(5 * MIB - 4 * KIB).decode()
    site.routes["/"] = Answer(
        f"<!--{comment}--><body><script>{writing(site.url())}</script>".encode()
    )
    return Expected([site.url()])


def dom_alone(site):
    padding = f"document.head.append(new Comment('x'.repeat({10 * MIB - 8 * KIB})));"
    site.routes["/"] = Answer(f"<body><script>{padding}{writing(site.url())}</script>".encode())
    return Expected([site.url()])


def requests_of_a_page(site):
    """robots.txt is one of the 50."""
    tags = "".join(f"<script src=/{n}.js></script>" for n in range(49))
    site.routes["/"] = Answer(f"<body>{tags}".encode())
    for n in range(48):
        site.routes[f"/{n}.js"] = script(f"window.count = {n + 1};")
    site.routes["/48.js"] = script(writing(site.url()))
    return Expected([site.url()])


def redirects_to_a_large_script(site):
    site.routes["/"] = Answer(b"<body><script src=/0.js></script>")
    for n in range(5):
        site.routes[f"/{n}.js"] = redirect(f"/{n + 1}.js")
    site.routes["/5.js"] = script(writing(site.url()).rjust(10 * MIB))
    return Expected([site.url()])


CASES = [body_and_dom, dom_alone, requests_of_a_page, redirects_to_a_large_script]


@pytest.fixture(scope="module")
def crawled(shared):
    need("chromium")
    shared.crawl(CASES, "--render", "auto")
    return shared


@pytest.mark.parametrize("case", CASES)
def test_a_page_within_the_limits_is_rendered(crawled, case):
    crawled.check(case)
