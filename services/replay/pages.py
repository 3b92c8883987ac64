"""What fetch would have made of an archived response: a result, and perhaps a page."""

import uuid
from typing import NamedTuple

from spotcrawl.services.replay.index import ArchiveIndex
from spotcrawl.services.replay.responses import Response
from spotcrawl.services.rules.consent.signals import consent_of
from spotcrawl.services.rules.content.media import PLAIN
from spotcrawl.services.rules.responses.status import heed_opt_out
from spotcrawl.services.rules.responses.wanted import Refused, Wanted
from spotcrawl.services.settings.options import Settings
from spotcrawl.topics.keys import origin_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Page, Result, Seed, Task


class Replayed(NamedTuple):
    result: Result
    page: Page | None = None
    body: bytes = b""


def replayed_by_rules(
    response: Response, index: ArchiveIndex, settings: Settings
) -> Replayed | None:
    """For `ingest`, which applies the site's files. None if the response says nothing of a page."""
    result = response.result()
    # A page redirects to itself to set a cookie, or to drop a parameter that `url` lacks anyway.
    if result.location == result.url or index.is_site_file(response):
        return None
    if not index.answers_a_get(response):
        return None
    files, fetched_at = index.files_of(origin_of(response.url))
    ruling = files.ruling_on(response.url, settings.sites.of(response.url).ignore)
    if ruling.refusal:  # no earlier than the robots.txt, to remove what an earlier `ingest` stored
        at = max(response.at, fetched_at)
        return Replayed(
            Result(response.url, 0, Outcome.ROBOTS_DISALLOWED, at, detail=ruling.refusal)
        )

    original = index.original_of(response) if response.is_revisit else response
    found = replayed(response, original, settings, is_listed=response.url in files.robots.sitemaps)
    if found.page:
        ruling.applied_to(found.page.task)
    if found.page and found.page.ignore:
        found.result.detail = consent_of(found.page, found.body).remark
    return found


def replayed(
    response: Response, original: Response | None, settings: Settings, is_listed: bool = False
) -> Replayed:
    """`original` has the payload: the response itself, or the one that its revisit record names.

    `is_listed` says that robots.txt names it as a sitemap.
    """
    result = response.result()
    page = page_of(response, settings)
    if result.outcome is Outcome.NOT_MODIFIED and heed_opt_out(result, page):
        return Replayed(result, page)
    if result.outcome is not Outcome.FETCHED:
        return Replayed(result)

    if original and not response.headers:
        page.headers = page_of(original, settings).headers
    if is_listed:
        page.task.role = "sitemap"
    wanted = Wanted(page.task, page.header("content-type"), settings.max_body)
    try:
        wanted.check_headers()
        if original is None:
            raise _without_payload(response)
        body, ending = original.body(settings.max_body)
        wanted.check_whole(body, ending)
    except Refused as refusal:
        result.outcome = refusal.outcome
        result.detail = refusal.detail
        return Replayed(result)
    if wanted.is_listing or is_listed:
        return Replayed(result)
    page.media_type = wanted.media_type
    return Replayed(result, page, body)


def page_of(response: Response, settings: Settings) -> Page:
    """As one that a link leads to. Its `media_type` is still to be set."""
    url = response.url
    made_up_id = uuid.uuid5(uuid.NAMESPACE_URL, f"{url} {response.at}").urn
    return Page(
        task=Task(url, Seed(url), depth=1),
        id=response.record.field("WARC-Record-ID") or made_up_id,
        fetched_at=response.at,
        media_type=PLAIN,
        status=response.status,
        headers=[pair for pair in response.headers if pair[0].lower() != "set-cookie"],
        address=response.record.field("WARC-IP-Address"),
        agent=settings.agent_header,
        ignore=settings.sites.of(url).ignore,
    )


def _without_payload(revisit: Response) -> Refused:
    named = revisit.record.field("WARC-Refers-To-Target-URI")
    if named in ("", revisit.record.field("WARC-Target-URI")):
        return Refused(Outcome.NOT_MODIFIED, "a revisit record, whose payload is in no file")
    return Refused(Outcome.FAILED, f"a revisit record of {named}, whose payload is in no file")
