"""What has been charged to --max-pages and --max-pages-per-domain."""

import math

from spotcrawl.services.frontier.tables.rows import Domain, Entry, Summary


class Budget:
    """Keeps `charged` of entries, domains and the summary. The caller saves the entry."""

    def __init__(self, summary: Summary, max_pages_per_domain: int | None) -> None:
        self._summary = summary
        self._per_domain = max_pages_per_domain

    def charge(self, domain: Domain, entry: Entry) -> None:
        entry.charged = True
        domain.charged += 1
        self._summary.charged += 1

    def refund(self, domain: Domain, entry: Entry) -> None:
        entry.charged = False
        domain.charged -= 1
        self._summary.charged -= 1

    def restore_total(self, charged: int) -> None:
        """In a recovery, ahead of the entries that make it up."""
        self._summary.charged += charged

    def restore(self, domain: Domain, entry: Entry) -> None:
        entry.charged = True
        domain.charged += 1

    def left_for(self, domain: Domain) -> float:
        if self._per_domain is None:
            return math.inf
        return self._per_domain - domain.charged
