import socket

import pytest
import trustme
import uvloop

from spotcrawl.services.fetch.http.client import Client
from spotcrawl.services.fetch.http.proxies import Proxies, warn_of_environment
from spotcrawl.services.rules.urls.addresses import AddressGuard
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UsageError
from spotcrawl.topics.outcomes import Outcome
from tests.support.pages import task_for
from tests.support.proxy import OUTGOING_ADDRESS, PASSWORD, tinyproxy
from tests.support.raw_server import refusing_port
from tests.support.web import NETWORK, article

ADDRESS = "127.3.0.9"


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    with tinyproxy(tmp_path_factory.mktemp("proxy")) as url:
        yield url


@pytest.fixture(params=["http", "https"])
def site(request, web, tmp_path, monkeypatch):
    served = web.site(ADDRESS, ADDRESS)
    if request.param == "https":
        authority = trustme.CA()
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        served.secure(authority)
    served.page("/")
    return served


def get(web, *urls, **options):
    async def attempts():
        settings = Settings(**{"dns": (web.dns,), "allow_network": (NETWORK,), **options})
        async with Client(settings) as client:
            return [await client.get(task_for(url), 0) for url in urls]

    return uvloop.run(attempts())


def test_pages_come_through_the_proxy_whose_password_the_site_never_sees(web, site, proxy):
    attempts = get(web, *[site.url()] * 20, proxy=proxy)
    assert {(each.body, each.page.address) for each in attempts} == {(site.routes["/"].body, "")}
    assert {request.peer for request in site.requests} == {OUTGOING_ADDRESS}
    assert not any("proxy-authorization" in request.headers for request in site.requests)


def test_a_proxy_that_wants_a_login_is_not_taken_for_the_site(web, site, proxy):
    [attempt] = get(web, site.url(), proxy=proxy.replace(f"ann:{PASSWORD}@", ""))
    assert (attempt.result.outcome, attempt.result.status) == (Outcome.FAILED, None)
    assert attempt.result.final
    assert "it wants a login" in attempt.result.detail


def test_a_wrong_password_points_to_the_proxy(web, site, proxy):
    [attempt] = get(web, site.url(), proxy=proxy.replace(PASSWORD, "wrong"))
    assert "the proxy" in attempt.result.detail
    assert "password" in attempt.result.detail


def test_a_proxy_that_is_down_is_named_without_its_password(web, site, caplog):
    with refusing_port() as url:
        attempts = get(web, site.url(), site.url(), proxy=url.replace("//", "//ann:hush@"))
    detail = f"the proxy {url[:-1]}: cannot connect: connection refused"
    assert [(each.result.detail, each.no_route) for each in attempts] == [(detail, True)] * 2
    assert len(caplog.records) == 1
    assert not site.requests


def test_a_bad_certificate_behind_the_proxy_is_the_sites_own(web, proxy):
    site = web.site(ADDRESS, ADDRESS)
    site.secure(trustme.CA())
    [attempt] = get(web, site.url(), proxy=proxy)
    assert attempt.result.outcome is Outcome.TLS_ERROR


def test_the_guard_refuses_what_it_knows_to_be_private_and_leaves_the_rest_to_the_proxy(web):
    gateway = web.site("gateway.test")
    gateway.otherwise = article("any")
    inside = web.site("inside.test")
    private = [inside.url(), f"http://{inside.address}/", "http://localhost/", gateway.url()]
    *refused, unknown = get(
        web, *private, "http://unknown.test/", proxy=gateway.origin, allow_network=()
    )
    assert {each.result.outcome for each in refused} == {Outcome.PRIVATE_ADDRESS}
    assert unknown.result.outcome is Outcome.FETCHED
    assert gateway.asked() == ["http://unknown.test/"]


@pytest.mark.slow
def test_a_silent_name_server_is_asked_only_once(web):
    gateway = web.site("gateway.test")
    gateway.otherwise = article("any")
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        options = {"dns": (f"127.0.0.1:{silent.getsockname()[1]}",), "timeout": 6}
        options["proxy"] = gateway.origin.replace(gateway.name, gateway.address)
        attempts = get(web, *["http://unknown.test/"] * 5, **options)
        silent.setblocking(False)
        queries = set()
        with pytest.raises(BlockingIOError):
            while True:
                queries.add(silent.recv(512))
    assert {each.result.outcome for each in attempts} == {Outcome.FETCHED}
    assert len(queries) == 1


@pytest.mark.parametrize(
    ("addresses", "hostname", "refused"),
    [
        ((), "metadata.google.internal", "metadata.google.internal"),
        (("93.184.215.14", "10.0.0.1"), "a.test", "10.0.0.1"),
        (("93.184.215.14",), "a.test", None),
        (("10.0.0.1",), "typed.test", None),
    ],
)
def test_one_private_address_is_enough_behind_a_proxy(addresses, hostname, refused):
    assert AddressGuard((), ["typed.test"]).refusal_behind_proxy(addresses, hostname) == refused


@pytest.mark.parametrize(
    ("url", "no_proxy", "chosen"),
    [
        ("https://a.test/", "", "http://secure.test:1"),
        ("http://a.test/", "", "http://plain.test:2"),
        ("http://a.test/", "*", None),
        ("http://wiki.a.test/", "b.test, .A.test", None),
        ("http://wiki.a.test/", "*.a.test", None),
        ("http://nota.test/", "a.test", "http://plain.test:2"),
        ("http://a.test/", "a.test:80", None),
        ("http://a.test:81/", "a.test:80", "http://plain.test:2"),
        ("http://10.1.2.3:81/", "localhost,10.0.0.0/8", None),
        ("http://[::1]/", "::1", None),
    ],
)
def test_env_takes_the_environments_proxies(url, no_proxy, chosen):
    variables = {"HTTPS_PROXY": "secure.test:1", "http_proxy": "http://u:p@plain.test:2/"}
    proxy = Proxies("env", {**variables, "NO_PROXY": no_proxy}).of(url)
    assert (proxy and proxy.url) == chosen


@pytest.mark.parametrize("url", ["socks5://ann:hush@a.test:1", "http://ann:hush/1@a.test:1"])
def test_a_proxy_that_will_not_do_is_refused_without_its_password(url):
    with pytest.raises(UsageError, match="HTTPS_PROXY will not do") as refusal:
        Proxies("env", {"HTTPS_PROXY": url})
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(("option", "warns"), [("", True), ("none", False), ("env", False)])
def test_a_proxy_in_the_environment_is_pointed_out_unless_the_option_is_given(
    option, warns, caplog
):
    warn_of_environment(option, {"https_proxy": "http://ann:hush@a.test:1"})
    assert ("--proxy env" in caplog.text) == warns
    assert "hush" not in caplog.text
