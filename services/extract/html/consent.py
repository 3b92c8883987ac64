"""Notices about cookies, which may be longer than the text that they cover."""

import re
from typing import Final

from spotcrawl.services.extract.html import hints as h
from spotcrawl.services.extract.html.outline import Outline
from spotcrawl.services.extract.html.regions import Block, Region
from spotcrawl.services.extract.html.wording import has_any
from spotcrawl.services.web.junk_phrases import ASKS_CONSENT, COOKIE_NOTICE

_MENTIONS: Final = ["ookie", "artners", "artner ", "artenaires", "куки", "쿠키"]
_TOPIC: Final = re.compile(
    rf"cookie|priva|partner|personali[sz]|\bdat(?:a|en)\b|{ASKS_CONSENT.pattern}"
)
_POLICY: Final = re.compile(r"cookie|priva|datenschutz|confidentialité|gdpr|terms")
_MIN_SHARE_ON_TOPIC: Final = 0.5


def mark_consent_notices(outline: Outline, title: str) -> None:
    """Gives their regions the hint CONSENT. A page about cookies keeps all but its dialogs."""
    is_policy = bool(_POLICY.search(title.lower()))
    seen_until = 0
    for index, block in enumerate(outline.blocks):
        if index < seen_until or not has_any(block.text, _MENTIONS):
            continue
        if not COOKIE_NOTICE.search(block.text.lower()):
            continue
        if notice := _notice_around(block.region, outline.blocks, is_policy):
            notice.hints |= h.CONSENT
            seen_until = notice.end


def _notice_around(region: Region, blocks: list[Block], is_policy: bool) -> Region | None:
    """The outermost pop-up around the words that is mostly about the same."""
    popups = []
    holder: Region | None = region
    while holder:
        if holder.hints & h.POPUP and (not is_policy or _is_dialog(holder)):
            popups.append(holder)
        holder = holder.parent
    return next((popup for popup in reversed(popups) if _is_on_topic(popup, blocks)), None)


def _is_dialog(region: Region) -> bool:
    return region.tag == "dialog" or "dialog" in (region.attributes.get("role") or "")


def _is_on_topic(region: Region, blocks: list[Block]) -> bool:
    texts = [block.text.lower() for block in blocks[region.start : region.end]]
    on_topic = sum(len(text) for text in texts if _TOPIC.search(text))
    return on_topic >= _MIN_SHARE_ON_TOPIC * sum(map(len, texts))
