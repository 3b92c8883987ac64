"""Markdown's links and images, for `--keep-links` and `--keep-images`."""

import re
from dataclasses import dataclass

from ada_url import join_url

Attributes = dict[str, str | None]

_SCHEMES = ("http:", "https:", "mailto:")
_BREAKS_AN_ADDRESS = re.compile(r"[()<>\\|` ]")
_BREAKS_A_LABEL = re.compile(r"[\[\]\\]")
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "src")


@dataclass(frozen=True)
class Linking:
    base: str = ""  # the URL that addresses are relative to
    keep_links: bool = False
    keep_images: bool = False

    def target_of(self, href: str | None) -> str:
        """Absolute, and safe between parentheses. Empty for a script and for inline data."""
        if not href:
            return ""
        try:
            url = join_url(self.base or href, href)
        except ValueError:
            return ""
        if not url.startswith(_SCHEMES):
            return ""
        return _BREAKS_AN_ADDRESS.sub(lambda found: f"%{ord(found[0]):02X}", url)

    def is_other_page_of_site(self, href: str) -> bool:
        host, _, path = _bare(self.target_of(href)).partition("/")
        own_host, _, own_path = _bare(self.base).partition("/")
        return bool(href) and host == own_host and path != own_path

    def image(self, attributes: Attributes) -> str:
        """Empty if images are not kept, and for one that only counts the visit."""
        if not self.keep_images or attributes.get("width") in ("0", "1"):
            return ""
        sources = [attributes.get(name) for name in _LAZY_SOURCES]
        sources += (attributes.get("srcset") or "").split()[:1]
        target = next(filter(None, map(self.target_of, sources)), "")
        if not target:
            return ""
        alt = " ".join((attributes.get("alt") or "").split())
        alt = _BREAKS_A_LABEL.sub(r"\\\g<0>", alt)
        return f"![{alt}]({target})"


def _bare(url: str) -> str:
    """Without the parts in which a page's addresses tend to differ."""
    return url.partition("://")[2].removeprefix("www.").removesuffix("index.html").rstrip("/")
