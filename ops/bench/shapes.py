"""The shapes of the benchmark's webs: which hosts there are, and where their pages link."""

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

ANY_HOST = r"^http://site\d+\.test:"

_PAGES_OF_THE_LARGEST = 10_000_000
_NEW_LINKS = 20
_OUTWARD_LINKS = 4  # of those
_SEEDS = 1000
_ADDRESSES = 5000  # each takes a socket
_SHARED_ADDRESS = "127.4.255.1"
_CLOSED_ADDRESS = "127.4.255.2"
_SLOW_SECONDS = 5.0
# Of a hundred domains.
_KINDS = {"sound": 69, "shared": 20, "slow": 5, "no name": 2, "closed": 2, "silent": 2}


@dataclass(frozen=True, slots=True)
class Host:
    name: str
    address: str  # empty if its name does not resolve
    size: int
    latency: float
    listens: bool = True


Link = tuple[Host, str]  # and its path


class EvenSites:
    """Each page links to ten children, and to six new URLs that robots.txt forbids."""

    def __init__(self, hosts: int, size: int, latency: float, apart: bool) -> None:
        """If `apart`, each host has an address of its own."""
        self.inner_pages = size
        self.hosts = [
            Host(f"site{n}.test", _address(n) if apart else "127.0.0.1", size, latency)
            for n in range(hosts)
        ]
        self.seeds = self.hosts

    def links(self, host: Host, page: int) -> Iterator[Link]:
        yield from _children(host, page, 10)
        for number in range(6):
            yield host, f"/new/{page}/{number}"


class OpenWeb:
    """Domains of Zipf sizes, some dead, slow or on one address. A page has 20 new URLs."""

    inner_pages = 1  # a saved page's own links all lead home

    def __init__(self, hosts: int, latency: float) -> None:
        self._random = random.Random(0)
        kinds = self._random.choices(list(_KINDS), list(_KINDS.values()), k=hosts)
        self.hosts = [_host(n, kind, latency) for n, kind in enumerate(kinds)]
        self.seeds = self.hosts[: min(_SEEDS, math.ceil(hosts / 10))]
        self._sizes = list(itertools.accumulate(host.size for host in self.hosts))

    def links(self, host: Host, page: int) -> Iterator[Link]:
        inward = list(_children(host, page, _NEW_LINKS - _OUTWARD_LINKS))
        yield from inward
        count = _NEW_LINKS - len(inward)
        for other in self._random.choices(self.hosts, cum_weights=self._sizes, k=count):
            yield other, f"/{self._random.randrange(other.size)}"


def _children(host: Host, page: int, fanout: int) -> Iterator[Link]:
    first = fanout * page + 1
    for child in range(first, min(first + fanout, host.size)):
        yield host, f"/{child}"


def _host(number: int, kind: str, latency: float) -> Host:
    unusual = {"shared": _SHARED_ADDRESS, "closed": _CLOSED_ADDRESS, "no name": ""}
    return Host(
        name=f"site{number}.test",
        address=unusual.get(kind, _address(number % _ADDRESSES)),
        size=_PAGES_OF_THE_LARGEST // (number + 1),
        latency={"slow": _SLOW_SECONDS, "silent": math.inf}.get(kind, latency),
        listens=kind not in ("closed", "no name"),
    )


def _address(number: int) -> str:
    return f"127.4.{number // 250}.{number % 250 + 1}"
