"""What can finally happen to a URL, and what each outcome means to the rest of the crawl."""

from enum import Flag, StrEnum, auto
from typing import Self


class Verdict(StrEnum):
    """What one fetch says of its page."""

    TEXT = "text"
    SAME = "same"  # as the last page that was received
    GONE = "gone"
    REFUSED = "refused"  # by the site's owner
    UNKNOWN = "unknown"  # nothing, as in an outage


class _Is(Flag):
    PLAIN = 0
    PAGE = auto()
    LEADING_ON = auto()
    ERROR = auto()
    DEAD = auto()
    REVERSIBLE = auto()
    UP_TO_FILTERS = auto()
    LASTING = auto()


class Outcome(StrEnum):
    FETCHED = "fetched", _Is.PAGE | _Is.LEADING_ON
    NOT_MODIFIED = "not-modified", _Is.PAGE | _Is.LEADING_ON
    REDIRECTED = "redirected", _Is.LEADING_ON
    HTTP_ERROR = "http-error", _Is.ERROR
    FAILED = (
        "failed",
        _Is.ERROR | _Is.DEAD,
        "Check the address and the network; the same command tries again.",
    )
    TLS_ERROR = (
        "tls-error",
        _Is.ERROR | _Is.DEAD,
        "SSL_CERT_FILE can name a private certificate authority.",
    )
    TOO_LARGE = "too-large"
    UNSUPPORTED_TYPE = "unsupported-type"
    ROBOTS_DISALLOWED = "robots-disallowed", _Is.UP_TO_FILTERS
    PRIVATE_ADDRESS = (
        "private-address",
        _Is.UP_TO_FILTERS | _Is.LASTING,
        "--allow-network CIDR allows a private address.",
    )
    OUT_OF_SCOPE = "out-of-scope", _Is.REVERSIBLE
    EXCLUDED = "excluded", _Is.REVERSIBLE
    TOO_MANY_HOSTS = "too-many-hosts", _Is.REVERSIBLE
    BLOCKED = "blocked", _Is.REVERSIBLE
    ALIAS = "alias", _Is.LASTING
    LOW_YIELD = "low-yield", _Is.REVERSIBLE

    _traits: _Is
    advice: str  # for a crawl that fetched nothing

    def __new__(cls, value: str, traits: _Is = _Is.PLAIN, advice: str = "") -> Self:
        outcome = str.__new__(cls, value)
        outcome._value_ = value
        outcome._traits = traits
        outcome.advice = advice
        return outcome

    @property
    def is_page(self) -> bool:
        """The server gave the page, or confirmed it."""
        return _Is.PAGE in self._traits

    @property
    def leads_on(self) -> bool:
        """It may have led to other URLs, by links or by a redirect."""
        return _Is.LEADING_ON in self._traits

    @property
    def is_error(self) -> bool:
        """`status` counts it among the errors."""
        return _Is.ERROR in self._traits

    @property
    def is_dead(self) -> bool:
        """The URL goes to the DLQ as well."""
        return _Is.DEAD in self._traits

    @property
    def is_reversible(self) -> bool:
        """An option, a command or a learned rule refused the URL, until that is lifted."""
        return _Is.REVERSIBLE in self._traits

    @property
    def may_change(self) -> bool:
        """The site may give another answer later, so --revisit asks again."""
        return not self._traits & (_Is.REVERSIBLE | _Is.LASTING)

    @property
    def is_up_to_filters(self) -> bool:
        """Another --user-agent or --allow-network may change it, but only a new try can tell."""
        return _Is.UP_TO_FILTERS in self._traits


GONE_STATUSES = (404, 410)
_TEMPORARY_REDIRECTS = (300, 302, 303, 307)

# By outcome and status, where None stands for any other status. All the rest is UNKNOWN.
VERDICTS: dict[tuple[Outcome, int | None], Verdict | None] = {
    **{(Outcome.HTTP_ERROR, status): Verdict.GONE for status in GONE_STATUSES},
    **{(Outcome.REDIRECTED, status): Verdict.UNKNOWN for status in _TEMPORARY_REDIRECTS},
    (Outcome.REDIRECTED, None): Verdict.GONE,
    (Outcome.ALIAS, None): Verdict.GONE,
    (Outcome.UNSUPPORTED_TYPE, None): Verdict.GONE,
    (Outcome.BLOCKED, None): Verdict.GONE,
    (Outcome.ROBOTS_DISALLOWED, None): Verdict.REFUSED,
    (Outcome.NOT_MODIFIED, None): Verdict.SAME,
    (Outcome.FETCHED, None): None,  # the verdict is extract's
}


def verdict_of_outcome(outcome: Outcome, status: int | None) -> Verdict | None:
    return VERDICTS.get((outcome, status), VERDICTS.get((outcome, None), Verdict.UNKNOWN))
