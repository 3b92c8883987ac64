"""The crawl's settings, in the form that the frontier's decisions need."""

import json
import re
from typing import Any

from xxhash import xxh3_64_hexdigest

from spotcrawl.services.settings.options import Settings, Trait, options_with
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.records import Scope, Seed

DEFAULT_WINDOW_REQUESTS = 10
REQUESTS_PER_ADDRESS = 4
# The leases that one partition may have out. Most of them are waiting out a delay.
_LEASES_A_REQUEST = 4
_MIN_LEASES = 16


class CrawlOptions:
    def __init__(self, settings: Settings, retry_tiers: int) -> None:
        self.settings = settings
        self.retry_tiers = retry_tiers
        self.include = [re.compile(pattern) for pattern in settings.include]
        self.exclude = [re.compile(pattern) for pattern in settings.exclude]
        self.max_leases = max(_LEASES_A_REQUEST * settings.concurrency, _MIN_LEASES)
        self.per_address = REQUESTS_PER_ADDRESS if settings.delay else 0
        self.capped = settings.max_pages is not None or settings.max_pages_per_domain is not None
        self.rate: tuple[int, float] | None = None
        if settings.domain_rate:
            requests, _, seconds = settings.domain_rate.partition("/")
            self.rate = (int(requests), float(seconds))
        elif settings.delay:
            self.rate = (DEFAULT_WINDOW_REQUESTS, settings.delay)
        self.sites = settings.sites
        self._site_rates = self._default_rates()
        self.revisit: tuple[float, float] | None = None
        if settings.revisit:
            least, _, most = settings.revisit.partition("..")
            self.revisit = (float(least), float(most))
        # When these change, what was dropped or set aside under the old ones is looked at again.
        # They are written with every step, so thousands of typed hosts go in as a digest.
        typed = xxh3_64_hexdigest(" ".join(settings.allow_hosts).encode())
        self.filters = json.dumps(_values_of(settings, Trait.FILTERS) | {"allow_hosts": typed})
        self.limits = json.dumps(_values_of(settings, Trait.LIMITS))

    def changed_filters(self, before: str) -> set[str]:
        """The names of those that differ from the last run's `filters`."""
        old: dict[str, Any] = json.loads(before or "{}")
        return {name for name, value in json.loads(self.filters).items() if old.get(name) != value}

    def scope_of(self, seed: Seed) -> Scope:
        return seed.scope or self.settings.scope

    def delay_at(self, origin: str) -> float:
        return self.sites.delay_at(origin, self.settings.delay)

    def rate_at(self, domain: str) -> tuple[int, float] | None:
        return self._site_rates.get(domain, self.rate)

    def _default_rates(self) -> dict[str, tuple[int, float] | None]:
        """The default window follows a domain's shortest delay, or it would undo a site's own."""
        if self.settings.domain_rate:
            return {}
        delays: dict[str, float] = {}
        for rule in self.settings.site_rules:
            domain = domain_of(rule.origin)
            shortest = delays.get(domain, self.settings.delay)
            delays[domain] = min(shortest, self.delay_at(rule.origin))
        return {
            domain: (DEFAULT_WINDOW_REQUESTS, delay) if delay else None
            for domain, delay in delays.items()
        }


def _values_of(settings: Settings, trait: Trait) -> dict[str, Any]:
    return {option: getattr(settings, option) for option in options_with(trait)}
