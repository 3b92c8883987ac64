"""What a crawl would have made of an archived response: an outcome, and perhaps a page."""

import re
import uuid
from typing import NamedTuple

from msgspec.structs import replace

from spotcrawl.ops.replay.responses import Response
from spotcrawl.ops.replay.survey import Survey
from spotcrawl.services.settings import Settings
from spotcrawl.services.web.compression import Ending
from spotcrawl.services.web.consent import consent_of, headers_opt_out
from spotcrawl.services.web.formats import FORMATS, PLAIN
from spotcrawl.services.web.media import SNIFF_BYTES, declared_type, media_type_of, never_text
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Page, Seed, Task

# A sitemap in plain text. Only the frontier could tell it from a page by where it was found.
_LIST_OF_URLS = re.compile(rb"\s*(?:https?://\S+\s+)*https?://\S+(?:\s+h\S{0,7})?\s*").fullmatch


class Verdict(NamedTuple):
    outcome: Outcome
    detail: str = ""
    page: Page | None = None
    body: bytes = b""
    not_before: float = 0.0  # when the robots.txt that forbids the page was fetched


def verdict_on_foreign(response: Response, survey: Survey, settings: Settings) -> Verdict | None:
    """For `ingest`. None if the response says nothing about a page."""
    if survey.is_site_file(response) or response.redirects_to_itself:
        return None
    if not survey.answers_a_get(response):
        return None
    ignore = settings.sites.of(response.url).ignore
    robots = survey.robots_of(response.url)
    line = robots.rules.forbidding_line(response.url) if robots else None
    if robots and line and "robots.txt" not in ignore:
        return Verdict(Outcome.ROBOTS_DISALLOWED, f"robots.txt {line}", not_before=robots.at)
    if response.status == 304 and headers_opt_out(response.headers, survey.agent, ignore):
        return Verdict(Outcome.FETCHED, "", _page_of(response, response, PLAIN))
    original: Response | None = response
    if response.is_revisit and response.is_success:
        original = survey.original_of(response)
    verdict = verdict_on(response, original, settings.max_body)
    if verdict.page:
        task = verdict.page.task
        task.reserved_by = survey.reservation_of(response.url)
        task.reserved = bool(task.reserved_by)
        task.forbidden_by = f"robots.txt {line}" if line else ""
    if verdict.page and ignore:
        page = replace(verdict.page, ignore=ignore, agent=survey.agent)
        return verdict._replace(detail=consent_of(page, verdict.body).remark)
    return verdict


def verdict_on(response: Response, original: Response | None, max_body: int) -> Verdict:
    """`original` has the payload: the response itself, or the one that its revisit record names."""
    location = response.location()
    if location:
        return Verdict(Outcome.REDIRECTED, f"to {location}")
    if response.status == 304:
        return Verdict(Outcome.NOT_MODIFIED)
    if not response.is_success:
        return Verdict(Outcome.HTTP_ERROR, f"HTTP {response.status}")
    headers_of = response if response.headers or original is None else original
    content_type = headers_of.header("content-type")
    if never_text(content_type, response.url):
        return Verdict(Outcome.UNSUPPORTED_TYPE, declared_type(content_type))
    if original is None:
        return _without_payload(response)
    body, ending = original.body(max_body)
    if ending is Ending.TOO_LARGE:
        return Verdict(Outcome.TOO_LARGE, f"over {max_body} bytes, or cut at its crawler's limit")
    if ending is not Ending.WHOLE:
        return Verdict(Outcome.FAILED, f"the archived body is {ending.value}")
    media_type = media_type_of(content_type, body, response.url)
    if media_type not in FORMATS:
        return Verdict(Outcome.UNSUPPORTED_TYPE, media_type)
    if media_type == PLAIN and _LIST_OF_URLS(body[:SNIFF_BYTES]):
        return Verdict(Outcome.UNSUPPORTED_TYPE, "a list of URLs")
    return Verdict(Outcome.FETCHED, "", _page_of(response, headers_of, media_type), body)


def _page_of(response: Response, headers_of: Response, media_type: str) -> Page:
    return Page(
        task=Task(response.url, Seed(response.url)),
        id=response.record.field("WARC-Record-ID") or _made_up_id(response),
        fetched_at=response.at,
        media_type=media_type,
        status=response.status,
        headers=[pair for pair in headers_of.headers if pair[0].lower() != "set-cookie"],
        address=response.record.field("WARC-IP-Address"),
    )


def _without_payload(revisit: Response) -> Verdict:
    named = revisit.record.field("WARC-Refers-To-Target-URI")
    if named in ("", revisit.record.field("WARC-Target-URI")):
        return Verdict(Outcome.NOT_MODIFIED, "a revisit record, whose payload is in no file")
    return Verdict(Outcome.FAILED, f"a revisit record of {named}, whose payload is in no file")


def _made_up_id(response: Response) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, f"{response.url} {response.at}").urn
