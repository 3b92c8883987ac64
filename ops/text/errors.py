"""Why a single page gives no text."""

from spotcrawl.streams.errors import UserError

IS_A_LISTING = "it is a sitemap or a feed, which `crawl` takes as a seed"


class NoTextError(UserError):
    """`reason` is a reason of the table `skipped`, or an outcome of the table `urls`."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(str(reason), detail)
        self.reason = str(reason)
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason} ({self.detail})"
