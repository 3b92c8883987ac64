"""Whom a directive addresses, and what `Content-Signal` and `Content-Usage` say of training."""

import re

_SIGNAL = re.compile(r"(?<![\w-])ai-train\s*=\s*(yes|no)\b")
_USAGE = re.compile(r"""(?<![\w-])([a-z-]+)\s*=\s*"?(y|n)(?:es|o)?\b""")
# The narrowest categories first. The drafts have used each of these names.
_CATEGORIES = (("train-ai", "train-genai", "ai-train"), ("ai", "genai"), ("bots", "all", "tdm"))

_TOKEN = re.compile(r"\s*(\*(?!\S)|[\w-]*)")


def signal_allows_training(value: str) -> bool | None:
    """None if it does not say. If it says both, no wins."""
    answers = _SIGNAL.findall(value.lower())
    if not answers:
        return None
    return "no" not in answers


def usage_allows_training(value: str) -> bool | None:
    """The same. A wider category counts only where no narrower one is named."""
    said = _USAGE.findall(value.lower())
    for names in _CATEGORIES:
        if answers := [answer for name, answer in said if name in names]:
            return "n" not in answers
    return None


def product_token(user_agent: str) -> str:
    """`spotcrawl` of `SpotCrawl/1.0 (+https://example.org)`. RFC 9309, 2.2.1."""
    found = _TOKEN.match(user_agent)
    return found[1].lower() if found else ""
