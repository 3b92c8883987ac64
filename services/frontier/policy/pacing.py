"""How often a host is asked, how much at a time, and when it is given up."""

from spotcrawl.services.frontier.options import CrawlOptions
from spotcrawl.services.frontier.tables.rows import Domain, Host
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.records import Result

LEASE_SECONDS = 5.0
MAX_TASKS = 100
MAX_BACK_OFF = 60.0
MAX_QUIET = 12 * 3600.0
SILENCES_TO_DOUBT = 3
SILENCES_TO_GIVE_UP = 12

_MAX_DOUBLINGS = 4
# What a back-off doubles if the delay is shorter: after 429 or 503, and after any other error.
_PUSHED_BACK_DELAY = 0.5
_ERROR_DELAY = 0.03
_LOW_PRIORITY_TASKS = 2
_POSSIBLE_ALIAS_TASKS = 10
# The weight of the latest response in a host's usual time.
_SLOWER_WEIGHT = 0.02
_FASTER_WEIGHT = 0.3


def delay_of(host: Host, throttle: float, options: CrawlOptions) -> float:
    """Doubles with each recent error, up to 16 times."""
    delay = max(options.delay_at(host.origin), throttle)
    if host.crawl_delay > delay and not options.sites.ignores_crawl_delay(host.origin):
        delay = host.crawl_delay
    if not host.errors:
        return delay
    base = max(delay, _PUSHED_BACK_DELAY if host.pushed_back else _ERROR_DELAY)
    back_off = base * 2.0 ** min(host.errors, _MAX_DOUBLINGS)
    return max(delay, min(back_off, MAX_BACK_OFF))


def rate_of(domain: Domain, options: CrawlOptions) -> tuple[int, float] | None:
    """Requests, and the seconds of their window. A throttle counts if it is the stricter."""
    rate = options.rate_at(domain.name)
    if not domain.throttle:
        return rate
    if rate and domain.throttle < _seconds_a_request(rate):
        return rate
    return 1, domain.throttle


def lease_size(host: Host, domain: Domain, options: CrawlOptions) -> int:
    """Small at first, so that a host proves itself before it takes much of a budget."""
    seconds_each = delay_of(host, domain.throttle, options) + (host.usual_seconds or 0.0)
    if rate := rate_of(domain, options):  # the domain's leases share its window
        seconds_each = max(seconds_each, _seconds_a_request(rate) * (domain.leases + 1))
    if domain.priority < 0:
        limit = _LOW_PRIORITY_TASKS
    elif _may_be_alias(host):
        limit = _POSSIBLE_ALIAS_TASKS
    else:
        limit = MAX_TASKS
    in_time = int(LEASE_SECONDS / max(seconds_each, 0.001))
    return max(1, min(limit, 2 * host.stride, in_time))


def keep_quiet(host: Host, seconds: float, now: float) -> None:
    host.quiet_until = max(host.quiet_until, now + min(seconds, MAX_QUIET))


def note_result(host: Host, result: Result, first_attempt: bool, now: float) -> None:
    is_page = not result.waiting
    if result.status is not None:
        host.answered = True
    if result.retry_after:
        keep_quiet(host, result.retry_after, now)
    if result.outcome is not Outcome.FAILED:
        host.errors = min(host.errors, _MAX_DOUBLINGS) // 2
        if is_page:
            host.silences = 0
            host.usual_seconds = _usual(host.usual_seconds, result.seconds)
        return
    host.errors += 1
    host.stride = 1
    host.pushed_back = result.status in (429, 503)
    if is_page and first_attempt and _is_out_of_service(result):
        host.silences += 1
        if host.silences == 1:
            host.silent_since = now


def _seconds_a_request(rate: tuple[int, float]) -> float:
    requests, window = rate
    return window / requests


def _may_be_alias(host: Host) -> bool:
    return bool(host.alike) and not host.unlike and not host.alias_of


def _usual(usual: float | None, seconds: float) -> float:
    """It rises slowly, so that a host that slows down goes on looking slower than usual."""
    if usual is None:
        return seconds
    weight = _SLOWER_WEIGHT if seconds > usual else _FASTER_WEIGHT
    return usual + weight * (seconds - usual)


def _is_out_of_service(result: Result) -> bool:
    return result.status is None or (result.status in (502, 503, 504) and not result.retry_after)
