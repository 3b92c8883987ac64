"""What one request gave."""

from dataclasses import dataclass

from spotcrawl.services.fetch.http.body_budget import Claim
from spotcrawl.topics.records import Page, Result


@dataclass(slots=True)
class Attempt:
    result: Result
    page: Page | None = None
    body: bytes = b""  # the page's, without its content encoding
    silent: bool = False  # nothing came back: a DNS timeout, no connection, or no answer in time
    no_route: bool = False  # this machine has no network to send the request on
    claim: Claim | None = None  # on the memory that the body takes

    def drop_body(self) -> None:
        self.body = b""
        if self.claim:
            self.claim.release()
