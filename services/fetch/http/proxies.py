"""Which proxy a URL goes through, by --proxy and the environment."""

import contextlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_network
from urllib.parse import unquote, urlsplit

from spotcrawl.services.fetch.http.logins import basic_credentials
from spotcrawl.services.rules.urls.addresses import parse_address
from spotcrawl.services.settings.parsers import proxy_url
from spotcrawl.streams.errors import UsageError
from spotcrawl.topics.keys import hostname_of

_DEFAULT_PORTS = {"http": 80, "https": 443}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Proxy:
    url: str  # without the user and password, so that any message may name it
    headers: dict[str, str] = field(repr=False)

    @classmethod
    def at(cls, url: str) -> "Proxy":
        parts = urlsplit(url)
        login, _, address = parts.netloc.rpartition("@")
        headers = {}
        if login:
            pair = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
            headers["Proxy-Authorization"] = basic_credentials(pair)
        return cls(f"{parts.scheme}://{address}", headers)


class Proxies:
    """Raises UsageError if `env` finds a proxy that cannot be used."""

    def __init__(self, option: str, environment: Mapping[str, str]) -> None:
        self._by_scheme: dict[str, Proxy] = {}
        self._exempt: list[str] = []
        if option == "env":
            for scheme, name in _variables_set(environment).items():
                try:
                    self._by_scheme[scheme] = Proxy.at(proxy_url(environment[name].strip()))
                except ValueError as error:
                    raise UsageError(f"--proxy env: {name} will not do: {error}.") from None
            listed = environment.get("no_proxy") or environment.get("NO_PROXY", "")
            self._exempt = listed.lower().replace(",", " ").split()
        elif option not in ("", "none"):
            self._by_scheme = dict.fromkeys(_DEFAULT_PORTS, Proxy.at(proxy_url(option)))

    def of(self, url: str) -> Proxy | None:
        proxy = self._by_scheme.get(url.partition(":")[0])
        if proxy is None or any(_exempts(entry, url) for entry in self._exempt):
            return None
        return proxy

    def are_used_for(self, hostname: str) -> bool:
        return any(self.of(f"{scheme}://{hostname}/") for scheme in self._by_scheme)


def warn_of_environment(option: str, environment: Mapping[str, str]) -> None:
    names = " and ".join(_variables_set(environment).values())
    if names and not option:
        log.warning(
            "The environment names a proxy in %s, but requests do not go through it. "
            "Give --proxy env to use it, or --proxy none.",
            names,
        )
    elif not names and option == "env":
        log.warning("--proxy env: neither HTTPS_PROXY nor HTTP_PROXY is set, so no proxy is used.")


def _variables_set(environment: Mapping[str, str]) -> dict[str, str]:
    """By scheme. The name in lower case wins, as in curl."""
    return {
        scheme: name
        for scheme in _DEFAULT_PORTS
        for name in (f"{scheme.upper()}_PROXY", f"{scheme}_proxy")
        if environment.get(name, "").strip()
    }


def _exempts(entry: str, url: str) -> bool:
    """An entry of NO_PROXY is `*`, a network, or a name with its subdomains and perhaps a port."""
    hostname = hostname_of(url)
    if address := parse_address(hostname):
        with contextlib.suppress(ValueError):
            return address in ip_network(entry.strip("[]"), strict=False)
    parts = urlsplit(url)
    port = parts.port or _DEFAULT_PORTS[parts.scheme]
    suffix = "." + entry.lstrip("*.")
    return entry == "*" or f".{hostname}".endswith(suffix) or f".{hostname}:{port}".endswith(suffix)
