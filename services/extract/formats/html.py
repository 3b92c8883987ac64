"""HTML, of which only the main text is kept."""

from selectolax.lexbor import LexborHTMLParser

from spotcrawl.services.extract.html.choose import selection
from spotcrawl.services.extract.html.choose.cascade import main_text
from spotcrawl.services.extract.html.choose.fast import (
    Draft,
    Weights,
    fast_pass,
    shipped_weights,
    survey_of,
)
from spotcrawl.services.extract.html.choose.kinds import Kind
from spotcrawl.services.extract.html.metadata.dates import modified_of, published_of
from spotcrawl.services.extract.html.metadata.declared import Declared
from spotcrawl.services.extract.html.metadata.licenses import license_of
from spotcrawl.services.extract.html.metadata.titles import title_of
from spotcrawl.services.extract.html.walk.hints import HEADING
from spotcrawl.services.extract.html.walk.links import Linking
from spotcrawl.services.rules.content.headers import refresh_in
from spotcrawl.services.rules.content.junk import MAX_JUNK_LENGTH, has_challenge, junk_in
from spotcrawl.services.rules.content.markup import too_deep, utf8_of
from spotcrawl.services.rules.urls.normal import normalise
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.records import Document, Page
from spotcrawl.topics.skips import Skip, SkippedError

_LONGEST_DETAIL = 100
_LONGEST_STUB = 300


def read(page: Page, value: bytes, settings: Settings, weights: Weights | None = None) -> Document:
    html = utf8_of(page, value)
    if too_deep(html):
        raise SkippedError(Skip.TOO_DEEP, "its elements are nested too deeply to parse")
    tree = LexborHTMLParser(html)
    declared = Declared(tree, page.task.url)
    base = normalise(declared.base, declared.url) if declared.base else None
    linking = Linking(base or declared.url, settings.keep_links, settings.keep_images)
    document = Document.of(page, title=title_of(declared), published=published_of(declared))
    document.language = declared.root.get("lang")
    document.modified = modified_of(declared)
    document.license = license_of(declared, linking.base)
    if declared.canonical:
        document.canonical_url = normalise(declared.canonical, linking.base)
    site = settings.sites.of(page.task.url)
    kept = selection.select(tree, site) if site.keep or site.drop else []
    remaining = html  # for trafilatura, which parses the page anew
    if site.keep:
        draft = selection.draft_of(kept, declared, document.title or "", linking)
    else:
        if site.drop:
            remaining = (tree.html or "").encode()
        survey = survey_of(tree, declared, document.title or "", linking)
        draft = fast_pass(survey, declared, weights or shipped_weights())
    if reason := _junk_in(page, html, declared, draft):
        detail = declared.title or (draft.blocks[0].text if draft.blocks else "")
        raise SkippedError(reason, detail[:_LONGEST_DETAIL])
    if target := _redirect_in(page, declared, linking.base, draft):
        raise SkippedError(Skip.NO_TEXT, f"it only redirects to {target}", target)
    if site.keep and not draft.text:
        raise SkippedError(Skip.NO_TEXT, f'keep = "{site.keep}" of its [[site]] finds no text')
    extractor = "fast" if site.keep else settings.extractor
    document.text = main_text(remaining, tree, draft, extractor, linking)
    document.kind = draft.kind.value
    if extractor != "trafilatura":
        document.confidence = round(draft.confidence, 3)
    return document


def _redirect_in(page: Page, declared: Declared, base: str, draft: Draft) -> str | None:
    """Static sites leave such a stub where a page has moved."""
    refresh = refresh_in(page.header("refresh"), declared.url) or refresh_in(declared.refresh, base)
    if not refresh or not refresh.is_redirect or refresh.url == declared.url or page.rendered:
        return None
    if sum(len(block.text) for block in draft.blocks) > _LONGEST_STUB:
        return None
    return refresh.url


def _junk_in(page: Page, html: bytes, declared: Declared, draft: Draft) -> Skip | None:
    blocks = draft.blocks
    if draft.kind is Kind.LISTING:  # an error page may go on to offer other pages
        blocks = tuple(block for block in blocks if not block.linked)
    if sum(len(block.text) for block in blocks) > MAX_JUNK_LENGTH:
        return None
    if has_challenge(page, html):
        return Skip.BOT_CHECK
    headings = [block.text for block in blocks if block.region.hints & HEADING]
    if draft.has_consent_notice and len(headings) == len(draft.blocks):
        return Skip.CONSENT_WALL
    text = "\n".join(block.text for block in blocks)
    return junk_in(declared.title, headings[0] if headings else "", text)
