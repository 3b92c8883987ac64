"""How far links may lead from a seed. Scheme and port never count."""

from spotcrawl.topics.keys import domain_of, hostname_of, origin_of
from spotcrawl.topics.records import Scope

WIDTH: dict[Scope, int] = {"prefix": 0, "host": 1, "domain": 2, "web": 3}


def in_scope(url: str, seed_url: str, scope: Scope) -> bool:
    """Both URLs are normalised. Each scope holds all that the narrower ones do."""
    if scope == "web":
        return True
    same_host = origin_of(url) == origin_of(seed_url) or _site(url) == _site(seed_url)
    if scope == "domain":
        return same_host or domain_of(url) == domain_of(seed_url)
    if scope == "host":
        return same_host
    return same_host and f"{_path(url)}/".startswith(_folder(_path(seed_url)))


def prefix_of(seed_url: str) -> str:
    """The site and folder that a seed of scope `prefix` stands for."""
    return _site(seed_url) + _folder(_path(seed_url))


def prefixes_above(url: str) -> list[str]:
    """Each value of `prefix_of` whose scope holds this URL, the shortest first."""
    site, *segments = f"{_site(url)}{_path(url)}".removesuffix("/").split("/")
    return ["/".join([site, *segments[:n], ""]) for n in range(len(segments) + 1)]


def _site(url: str) -> str:
    return hostname_of(url).removeprefix("www.")


def _path(url: str) -> str:
    return url[len(origin_of(url)) :].partition("?")[0]


def _folder(path: str) -> str:
    """`/docs`, `/docs/` and `/docs/index.html` all stand for `/docs/`; `/v1.2` is a folder."""
    parent, _, name = path.rpartition("/")
    is_file = "." in name and name.rpartition(".")[2][:1].isalpha()
    if is_file or not name:
        return f"{parent}/"
    return f"{path}/"
