"""Masks e-mail addresses and public IP addresses, and spares what only looks like one."""

import ipaddress
import re
from collections import Counter
from functools import cache

from publicsuffixlist import PublicSuffixList

EMAIL = "[EMAIL]"
IP = "[IP]"

# In scripts without spaces the words around an address touch it, so only Latin letters count.
_LETTERS = "A-Za-z0-9À-ɏ"
_EMAIL = re.compile(
    rf"(?<![{_LETTERS}_%+-])[{_LETTERS}_%+-][{_LETTERS}_.%+'-]{{0,63}}"
    rf"(?:@|%40| ?[\[(]at[\])] ?)(?P<host>(?:[{_LETTERS}-]{{1,63}}\.){{1,8}}[A-Za-z]{{2,24}})"
    rf"(?![{_LETTERS}])"
)
_AT_SIGNS = ("@", "%40", "at]", "at)")
_PRIVATE_SUFFIXES = frozenset("local internal lan corp home intranet test example".split())
_IPV4 = re.compile(r"[0-9](?<![0-9A-Za-z_].)(?<![0-9]\..)[0-9]{0,2}(?:\.[0-9]{1,3}){3}(?!\.?[0-9])")
_IPV6 = re.compile(  # a public one begins with 2 or 3; and unlike the slice `2000::2`
    r"[23](?<![0-9A-Za-z_].)[0-9A-Fa-f]{3}:[0-9A-Fa-f]{1,4}(?:::?[0-9A-Fa-f]{1,4}){0,6}(?:::)?"
)
# What makes a version or a section's number of four numbers with dots.
_LABEL = re.compile(
    r"(?:\b(?:versions?|ver|v|release|build|firmware|sections?|sec|chapter|clause|paragraph"
    r"|figure|table|oid)\b[.:= ]{0,3}|§ ?)\Z",
    re.IGNORECASE,
)
# These stand before addresses too, as in `tcp/` and `host-`.
_WEAK_LABEL = re.compile(
    r"(?:\brule\b[.:= ]{0,3}|[=<>~]= ?|(?<![\w/.])[A-Za-z]+/|[a-z]-)\Z", re.IGNORECASE
)
# With its brackets, a mask could begin a Markdown link, or at a line's start the definition of one.
_MASKS = f"(?:{re.escape(EMAIL)}|{re.escape(IP)})"
_FALSE_LINK = re.compile(rf"{_MASKS}(?=\()|^[-*+>\d. ]*{_MASKS}(?=:)", re.MULTILINE)
_OPENS_A_LINE = re.compile(r"(?:\A|\n)(?:#+ |- )?\Z")
_TITLE = re.compile(r"\.? [A-Z][a-z]")
_LONGEST_LABEL = 20
_MAX_SECTION = 30


def masked(text: str, counts: Counter[str]) -> str:
    """Adds to `counts` how often it put each mask."""

    def mask(found: re.Match[str]) -> str:
        if found.re is _EMAIL and _is_email(found):
            name = EMAIL
        elif _is_public(found[0]) and not _is_numbering(found):
            name = IP
        else:
            return found[0]
        counts[name] += 1
        return name

    masks_before = counts.total()
    if any(sign in text for sign in _AT_SIGNS):
        text = _EMAIL.sub(mask, text)
    text = _IPV6.sub(mask, _IPV4.sub(mask, text))
    if counts.total() > masks_before:
        text = _FALSE_LINK.sub(r"\g<0> ", text)
    return text


def _is_email(found: re.Match[str]) -> bool:
    """Unlike `logo@2x.png`, or `git@example.com:a/b.git`."""
    if found[0].startswith("git@"):
        return False
    labels = found["host"].lower().split(".")
    # The sentence that follows may lack its space: "ann@example.org.Then"
    endings = labels[-1:] if len(labels) == 2 else labels[-2:]
    return any(each in _PRIVATE_SUFFIXES or _suffixes().is_public(each) for each in endings)


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False)


def _is_public(address: str) -> bool:
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return False
    return parsed.is_global and not parsed.is_multicast


def _is_numbering(found: re.Match[str]) -> bool:
    if found.re is not _IPV4:
        return False
    before = found.string[max(found.start() - _LONGEST_LABEL, 0) : found.start()]
    if _LABEL.search(before):
        return True
    high = sum(int(number) > _MAX_SECTION for number in found[0].split("."))
    if _WEAK_LABEL.search(before):
        return high <= 1  # as in Chrome/120.0.0.0
    is_heading = _OPENS_A_LINE.search(before) and _TITLE.match(found.string, found.end())
    return bool(is_heading) and not high
