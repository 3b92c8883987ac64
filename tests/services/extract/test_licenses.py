import json

import pytest

from tests.services.extract.pages import document, prose, story

BY = "https://creativecommons.org/licenses/by/4.0/"
NC = "https://creativecommons.org/licenses/by-nc/2.0/"


def json_ld(thing):
    return f'<script type="application/ld+json">{json.dumps(thing)}</script>'


def link(href, rel=""):
    return f'<a href="{href}" rel="{rel}">Creative Commons</a>'


@pytest.mark.parametrize(
    "markup",
    [
        f'<link rel="license" href="{BY}">',
        '<link rel="license" href="//www.creativecommons.org/licenses/by/4.0/deed.de">',
        '<link rel="license" href="http://creativecommons.org/licenses/by/4.0/legalcode">',
        f'<meta name="DC.rights" content="{BY}">',
        json_ld({"@graph": [{"@type": "ImageObject", "license": NC}, {"license": {"@id": BY}}]}),
        f"<footer>{link(BY)}</footer>",
        f"<p>{link(BY, 'license')}</p>",
        f"<p>This work by Ann Lee is licensed under {link(BY)}.</p>",
        f"<footer>Text is available under {link(BY)}, and images under {link(NC)}.</footer>",
        f"<figure><figcaption>{link(NC, 'license')}</figcaption></figure><footer>{link(BY)}",
    ],
)
def test_the_pages_own_licence_is_found(markup):
    assert document(story(prose("a"), around=markup)).license == BY


@pytest.mark.parametrize(
    "markup",
    [
        f"<figure><img src=a.jpg><figcaption>Ann Lee, {link(NC, 'license')}</figcaption></figure>",
        f'<div class="wp-caption"><p>Ann Lee, {link(NC, "license")}</p></div>',
        f"<p>Photo: Ann Lee, {link(NC, 'license')}</p>",
        f'<p>"Low tide" by Ann Lee is licensed under {link(NC, "license")}.</p>',
        f"<footer><p>Icons by Ann Lee, under {link(NC)}.</p></footer>",
        f'<p><a about="/mill.jpg" rel="license" href="{NC}">Some rights reserved</a></p>',
        f"<p>Many museums have chosen {link(NC)} for their collections.</p>",
        '<footer><a href="https://creativecommons.org/about/">Friends</a></footer>',
        '<meta name="DC.rights" content="All rights reserved">',
        '<link rel="license" href="javascript:alert(1)">',
        json_ld({"@type": "Article", "image": {"@type": "ImageObject", "license": NC}}),
    ],
)
def test_that_of_another_work_is_not(markup):
    assert document(story(prose("a") + markup)).license is None


def test_any_format_can_name_it_in_a_header():
    headers = [("Link", '</a>; rel="canonical", </terms>; rel="license"')]
    found = document("Tide mills", "text/plain", headers)
    assert found.license == "http://mills.test/terms"
    assert found.canonical_url == "http://mills.test/a"
