"""A URL taken apart, so that URLs that a site makes from one template can be told as such."""

import re
from urllib.parse import unquote_plus

from spotcrawl.topics.keys import origin_of

Form = tuple[str, ...]  # tokens; each but the last ends with the separator that follows it

REORDERED = "?(the parameters of another URL, reordered)"

_MAX_PATH_TOKENS = 10
_MAX_VALUE_TOKENS = 3
_MAX_TOKEN_LENGTH = 60
_MAX_PARAMETERS = 12
# What stands for a URL's other parameters. `?id=7` is a page where `?id=7&do=edit` is a view.
_OTHERS = ("?", "?…&", "?…&…&")

_TOKEN = re.compile(r"[^/:]*[/:]|[^/:]+")
_KIND = re.compile(r"[/:]$|\.[a-z]{2,5}$")
_BETWEEN_PARAMETERS = re.compile("[&;]")
_BETWEEN_ITEMS = re.compile("[,|]")
_INDEX = re.compile(r"\[\d+\]")
_WORD = re.compile(r"[^\W_]+")
_PAGE_NUMBER = re.compile(r"[/?&;_-](?:page|paged|pg|start|offset)[/=_-]?\d+\b", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")


def path_form(url: str) -> Form:
    path = url[len(origin_of(url)) :].partition("?")[0]
    return _tokens(path.replace("%3A", ":"), _MAX_PATH_TOKENS)


def forms_of(url: str) -> list[Form]:
    """Its path; or, if it has a query, its path with each one of its parameters."""
    path = path_form(url)
    parameters = dict.fromkeys(_parameters(url)[:_MAX_PARAMETERS])
    if not parameters:
        return [path]
    others = _OTHERS[min(len(parameters), len(_OTHERS)) - 1]
    return [
        (*path, f"{others}{name[:_MAX_TOKEN_LENGTH]}=", *_tokens(value, _MAX_VALUE_TOKENS))
        for name, value in parameters
    ]


def wildcard_for(token: str) -> str:
    """`*` with the token's separator or extension. A parameter's name stands only for itself."""
    if token.startswith("?"):
        return token
    kind = _KIND.search(token)
    return f"*{kind[0]}" if kind else "*"


def in_any_order(url: str) -> str | None:
    """Equal for URLs that differ only in the order of their parameters, or of a list in one."""
    items = [
        f"{name}={item}" for name, value in _parameters(url) for item in _BETWEEN_ITEMS.split(value)
    ]
    if len(items) < 2:
        return None
    return "&".join([url.partition("?")[0], *sorted(items)])


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(unquote_plus(text).lower()))


def is_next_page(url: str, parent: str) -> bool:
    """It has a page number, or differs from the page that links to it only in numbers."""
    return bool(_PAGE_NUMBER.search(url)) or _NUMBER.sub("0", url) == _NUMBER.sub("0", parent)


def _parameters(url: str) -> list[tuple[str, str]]:
    """`f[0]` and `f[1]` are one name. A word without `=` is a value without a name."""
    parameters = []
    for pair in filter(None, _BETWEEN_PARAMETERS.split(url.partition("?")[2])):
        name, equals, value = pair.partition("=")
        if not equals:
            name, value = "", name
        parameters.append((_INDEX.sub("[]", unquote_plus(name)), unquote_plus(value)))
    return parameters


def _tokens(text: str, limit: int) -> Form:
    tokens = _TOKEN.findall(text.replace("*", "%2A").replace("?", "%3F"))
    if len(tokens) > limit:
        tokens[limit - 1 :] = ["".join(tokens[limit - 1 :])]
    return tuple(token[-_MAX_TOKEN_LENGTH:] for token in tokens)
