import pytest

from spotcrawl.services.rules.urls.scope import WIDTH, in_scope


@pytest.mark.parametrize("path", ["/docs", "/docs/", "/docs/index.html", "/docs/?a=b/c"])
@pytest.mark.parametrize(
    ("url", "narrowest"),
    [
        ("https://example.com/docs", "prefix"),
        ("http://www.example.com/docs/a/b?c", "prefix"),
        ("https://example.com/docs-old/", "host"),
        ("https://example.com:8443/?p=/docs/", "host"),
        ("https://blog.example.com/docs/", "domain"),
        ("https://notexample.com/docs/", "web"),
        ("https://example.com.evil.test/docs/", "web"),
    ],
)
def test_each_scope_holds_the_narrower_ones(path, url, narrowest):
    for scope, width in WIDTH.items():
        assert in_scope(url, f"https://example.com{path}", scope) == (width >= WIDTH[narrowest])


def test_tenants_of_a_shared_domain_are_apart():
    assert not in_scope("https://b.github.io/", "https://a.github.io/", "domain")


def test_a_version_number_is_a_folder():
    assert in_scope("http://a.test/v1.2/x", "http://a.test/v1.2", "prefix")
    assert not in_scope("http://a.test/v1.3/x", "http://a.test/v1.2", "prefix")
