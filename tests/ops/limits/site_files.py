"""Cases for the rows "robots.txt", "tdmrep.json" and "Sitemap"."""

import gzip
import json
from itertools import pairwise

from tests.ops.limits.cases import KIB, MIB, UNFETCHED, Expected, noise, redirect
from tests.support.web import Answer

XML = {"Content-Type": "application/xml"}


def _urlset(urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f"<urlset>{entries}</urlset>".encode()


def _forbidding(site):
    site.page("/", ["/forbidden"])
    site.page("/forbidden")
    return Expected([site.url()], outcomes={site.url("/forbidden"): "robots-disallowed"})


def robots_size(site):
    last = "\nDisallow: /forbidden\n"
    rules = "".join(f"Disallow: /private/{n:05}/\n" for n in range(19_600))
    site.robots(f"User-agent: *\n{rules}".ljust(500 * KIB - len(last), "#") + last)
    return _forbidding(site)


def robots_redirects(site):
    site.robots("User-agent: *\nDisallow: /forbidden\n")
    site.routes["/hop10"] = site.routes["/robots.txt"]
    site.routes["/robots.txt"] = redirect("/hop1")
    for n in range(1, 10):
        site.routes[f"/hop{n}"] = redirect(f"/hop{n + 1}")
    return _forbidding(site)


def robots_sitemap_lines(site):
    paths = [*(f"{UNFETCHED}{n}.xml" for n in range(999)), "/last.xml"]
    site.robots("".join(f"Sitemap: {path}\n" for path in paths))
    site.routes["/last.xml"] = Answer(_urlset([site.url("/listed")]), headers=XML)
    site.page("/")
    site.page("/listed")
    return Expected([site.url("/listed")])


def tdmrep_size_and_rules(site):
    locations = [*(f"/{n}/".ljust(480, "x") for n in range(999)), "/reserved"]
    policy = site.url("/policy").ljust(480, "x")
    rules = [{"location": each, "tdm-reservation": 1, "tdm-policy": policy} for each in locations]
    site.routes["/.well-known/tdmrep.json"] = Answer(json.dumps(rules).encode().rjust(1000 * KIB))
    site.page("/", ["/reserved"])
    site.page("/reserved")
    return Expected([site.url()], opted_out=[site.url("/reserved")])


def _full_sitemap(site, origin):
    """50 MiB and 50,000 entries, of which all but the last are at `origin`."""
    length = 1020 - len(origin + UNFETCHED)
    names = noise(49_999 * length).decode()
    urls = [f"{origin}{UNFETCHED}{names[at : at + length]}" for at in range(0, len(names), length)]
    site.page("/")
    site.page("/listed")
    body = _urlset([*urls, site.url("/listed")])
    return body.replace(b"<urlset>", b"<urlset>" + b" " * (50 * MIB - len(body)))


def sitemap_size_and_entries(site):
    site.routes["/sitemap.xml"] = Answer(_full_sitemap(site, site.origin), headers=XML)
    return Expected([site.url("/listed")])


def packed_sitemap(site):
    body = gzip.compress(_full_sitemap(site, "http://out-of-scope.test"), 1)
    site.routes["/sitemap.xml.gz"] = Answer(body, headers={"Content-Type": "application/gzip"})
    site.robots("Sitemap: /sitemap.xml.gz")
    return Expected([site.url("/listed")])


def _indexes(site, top):
    paths = [top, *(f"/level{n}.xml" for n in range(1, 6))]
    for path, child in pairwise(paths):
        index = f"<sitemapindex><sitemap><loc>{site.url(child)}</loc></sitemap></sitemapindex>"
        site.routes[path] = Answer(index.encode(), headers=XML)
    site.routes[paths[-1]] = Answer(_urlset([site.url("/listed")]), headers=XML)
    site.page("/")
    site.page("/listed")
    return Expected([site.url("/listed")])


def sitemap_levels(site):
    return _indexes(site, "/sitemap.xml")


def sitemap_levels_behind_a_redirect(site):
    """A redirect is no level."""
    site.routes["/sitemap.xml"] = redirect("/sitemap_index.xml")
    return _indexes(site, "/sitemap_index.xml")


CASES = [
    robots_size,
    robots_redirects,
    robots_sitemap_lines,
    tdmrep_size_and_rules,
    sitemap_size_and_entries,
    packed_sitemap,
    sitemap_levels,
    sitemap_levels_behind_a_redirect,
]
