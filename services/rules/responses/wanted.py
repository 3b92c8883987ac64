"""Whether a body is worth reading, and how much of it, told from its headers and first bytes."""

from spotcrawl.services.rules.content import media
from spotcrawl.services.rules.content.compression import Ending
from spotcrawl.services.rules.content.media import FORMATS, HTML, PDF, ZIPPED
from spotcrawl.services.rules.content.sitemaps import (
    FEED_TYPES,
    MAX_SITEMAP_BYTES,
    hides_its_root,
    is_list_of_urls,
    is_xml_listing,
)
from spotcrawl.services.rules.urls.traps import has_sitemap_name
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Task


class Refused(Exception):
    """Ends a request whose body is not wanted."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        self.outcome = outcome
        self.detail = detail


def require_intact(ending: Ending) -> None:
    if ending in (Ending.CUT, Ending.CORRUPT):
        raise Refused(Outcome.FAILED, f"the body is {ending.value}")


class Wanted:
    """Its checks raise Refused. With `any_type`, only the size counts."""

    def __init__(
        self, task: Task, content_type: str, limit: int, length: int = 0, any_type: bool = False
    ) -> None:
        self._task = task
        self._length = length  # as the headers declare it
        self._content_type = content_type
        self._any_type = any_type
        self._is_sitemap = task.role == "sitemap"
        self._may_be_listing = not any_type and (task.depth == 0 or not task.no_sitemaps)
        self.limit = limit
        self.media_type = ""
        self.is_listing = False

    def check_headers(self) -> None:
        declared = media.declared_type(self._content_type)
        is_announced = self._task.depth == 0 or has_sitemap_name(self._task.url)
        may_be_packed_listing = is_announced and "gzip" in declared
        is_any_label_good = self._any_type or self._is_sitemap or may_be_packed_listing
        if media.never_text(self._content_type, self._task.url) and not is_any_label_good:
            raise Refused(Outcome.UNSUPPORTED_TYPE, declared)
        if declared in (HTML, PDF) and not self._is_sitemap:
            self._check_length()

    def check_start(self, start: bytes) -> int:
        """Returns the limit of the body's size."""
        # A sitemap's label means nothing, so only its bytes are asked.
        label = "" if self._is_sitemap else self._content_type
        self.media_type = media.media_type_of(label, start, self._task.url)
        self.is_listing = self._may_be_listing and self._lists_urls(start)
        if self.is_listing or (self._is_sitemap and self.media_type != HTML):
            self.limit = max(self.limit, MAX_SITEMAP_BYTES)
        if not self._is_usable():
            raise Refused(Outcome.UNSUPPORTED_TYPE, self.media_type)
        self._check_length()
        return self.limit

    def check_whole(self, body: bytes, ending: Ending = Ending.WHOLE) -> None:
        require_intact(ending)
        if not self.media_type and (body or ending is Ending.WHOLE):
            self.check_start(body[: media.SNIFF_BYTES])
        if ending is Ending.TOO_LARGE or len(body) > self.limit:
            raise self._too_large()
        if self.media_type in ZIPPED:  # only its end tells one kind of office file from another
            self.media_type = media.media_type_of(self._content_type, body, self._task.url)
        if not self._is_usable():
            raise Refused(Outcome.UNSUPPORTED_TYPE, self.media_type)

    def _too_large(self) -> Refused:
        return Refused(Outcome.TOO_LARGE, f"a body of over {self.limit} bytes")

    def _lists_urls(self, start: bytes) -> bool:
        if self.media_type in FEED_TYPES or is_xml_listing(start):
            return True
        if self.media_type == media.XML and hides_its_root(start):
            return True
        # A text file that a link leads to is a document, whatever it holds.
        return (self._is_sitemap or self._task.depth == 0) and is_list_of_urls(start)

    def _is_usable(self) -> bool:
        if self._any_type or self.is_listing:
            return True
        if self._is_sitemap and self.media_type in (media.XML, media.GZIP):
            return True
        return self.media_type in FORMATS and not self._task.guessed

    def _check_length(self) -> None:
        if self._length > self.limit:
            raise self._too_large()
