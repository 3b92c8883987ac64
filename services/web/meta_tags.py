"""A page's <meta> tags, read from its bytes without building a tree."""

import html
import re
from collections.abc import Iterator

# A quote that never closes is read to the end of input, but only the last of its kind can be one.
ATTRIBUTES = rb"""(?>[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+"""
# Every branch ends at the end of input at the latest, so that no markup makes the scan quadratic.
_META_OR_INERT = re.compile(
    rb"""<(?: !--(?:-?>|.*?(?:--!?>|\Z))
            | (script|style|textarea)[\s>].*?(?:</\1|\Z)
            | meta[\s/](%b)
         )"""
    % ATTRIBUTES,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?""")


def meta_tags(markup: bytes) -> Iterator[dict[str, str]]:
    """Each tag's attributes, all in lower case. Tags in comments and scripts do not count."""
    for found in _META_OR_INERT.finditer(markup):
        if found[2]:
            attributes = _ATTRIBUTE.findall(found[2].decode("latin-1").lower())
            yield {name: html.unescape("".join(value)).strip() for name, *value in attributes[::-1]}
