"""Sites on loopback that go on until they are closed. Each page has a text of its own."""

import random
import re
from collections import Counter

from spotcrawl.ops.demo import serve_names
from spotcrawl.streams.process.http import Response, serve

NETWORK = "127.0.0.1/32"

_LINKS = 3  # to the pages that follow
_WORDS = (
    "the ferry left at dawn with a load of salt and timber for those small towns on our river, "
    "where people had waited since spring to mend their roofs before another long wet winter"
).split()
_PAGE = re.compile(r"/page/(\d+)")


class EndlessWeb:
    def __init__(self, sites: int) -> None:
        names = [f"site{n}.test" for n in range(sites)]
        port = serve("127.0.0.1:0", self._answer).rpartition(":")[2]
        self.dns = serve_names(dict.fromkeys(names, "127.0.0.1"))
        self.requests: dict[str, Counter[int]] = {f"{name}:{port}": Counter() for name in names}
        self.seeds = [_url(host, 0) for host in self.requests]
        self._last = dict.fromkeys(self.requests, 0)  # the highest page that is linked to
        self._is_closed = False

    def close(self) -> None:
        """No more pages are added."""
        self._is_closed = True

    def reached(self) -> dict[str, int]:
        """How many different pages of each site have been requested."""
        return {host: len(pages) for host, pages in self.requests.items()}

    def urls(self) -> list[str]:
        return [_url(host, n) for host, last in self._last.items() for n in range(last + 1)]

    def _answer(self, path: str, host: str) -> Response:
        found = _PAGE.fullmatch(path)
        if not found:
            return Response(404, {}, b"")
        number = int(found[1])
        self.requests[host][number] += 1
        if not self._is_closed:
            self._last[host] = max(self._last[host], number + _LINKS)
        following = range(number + 1, min(number + _LINKS, self._last[host]) + 1)
        links = "".join(f'<a href="/page/{n}">Next</a>' for n in following)
        pick = random.Random(_url(host, number))
        text = "".join(f"<p>{' '.join(pick.choices(_WORDS, k=60))}.</p>" for _ in range(4))
        page = f"<title>Ferries</title><nav>{links}</nav><article>{text}</article>"
        return Response(200, {"Content-Type": "text/html"}, page.encode())


def _url(host: str, number: int) -> str:
    return f"http://{host}/page/{number}"
