"""Which addresses and ports may be connected to. On a cloud VM this protects its credentials."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from ada_url import URL

from spotcrawl.topics.keys import hostname_of, origin_of

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Not public, though some versions of Python say that they are.
_SPECIAL = tuple(map(ip_network, ["192.0.0.0/24", "192.88.99.0/24", "2001::/23", "3fff::/20"]))
# Where clouds serve a machine its credentials and settings.
_METADATA = tuple(
    map(ip_network, ["169.254.0.0/16", "168.63.129.16", "fd00:ec2::254", "fd20:ce::254"])
)
# Their names, which a proxy on a cloud's machine resolves even if this machine does not.
_METADATA_NAMES = frozenset(
    {"metadata", "metadata.google.internal", "metadata.goog"}
    | {"instance-data", "instance-data.ec2.internal"}
)

# The "bad ports" of the Fetch standard: those of mail, shells, IRC and other protocols.
_BAD_PORTS = frozenset(
    {
        *(1, 7, 9, 11, 13, 15, 17, 19, 20, 21, 22, 23, 25, 37, 42, 43, 53, 69, 77, 79, 87, 95),
        *(101, 102, 103, 104, 109, 110, 111, 113, 115, 117, 119, 123, 135, 137, 139, 143, 161),
        *(179, 389, 427, 465, 512, 513, 514, 515, 526, 530, 531, 532, 540, 548, 554, 556, 563),
        *(587, 601, 636, 989, 990, 993, 995, 1719, 1720, 1723, 2049, 3659, 4045, 4190, 5060),
        *(5061, 6000, 6566, 6665, 6666, 6667, 6668, 6669, 6679, 6697, 10080),
    }
)


class AddressGuard:
    """Allows public addresses, the given networks, and wherever the given hosts are."""

    def __init__(self, allow_networks: Iterable[str] = (), allow_hosts: Iterable[str] = ()) -> None:
        self._networks = [ip_network(network, strict=False) for network in allow_networks]
        self._hosts = {_plain(host) for host in allow_hosts}

    def allows(self, address: str, hostname: str) -> bool:
        """`hostname` is the URL's host that led to `address`. What is no address is refused."""
        parsed = parse_address(address)
        if parsed is None:
            return False
        if _is_public(parsed) or any(parsed in network for network in self._networks):
            return True
        if _plain(hostname) not in self._hosts:
            return False
        # Whoever runs an allowed name's DNS must not be able to point it at the credentials.
        return not _is_metadata(_carried(parsed)) or parse_address(hostname) == parsed

    def refusal_behind_proxy(self, addresses: Iterable[str], hostname: str) -> str | None:
        """What speaks against a host, if anything. The proxy may choose any of its addresses."""
        if _plain(hostname) in _METADATA_NAMES:
            return hostname
        return next((each for each in addresses if not self.allows(each, hostname)), None)


@lru_cache(maxsize=1 << 14)
def parse_address(text: str) -> Address | None:
    """Reads `127.1`, `0x7f000001` and `[::ffff:7f00:1]` as a socket would. None for a name."""
    text = _plain(text).partition("%")[0]
    try:
        address = ip_address(text if ":" in text else URL(f"http://{text}/").hostname)
    except ValueError:
        return None
    if isinstance(address, IPv6Address):
        return address.ipv4_mapped or address
    return address


def _plain(host: str) -> str:
    return host.lower().strip("[]").removesuffix(".")


def _carried(address: Address) -> Address:
    """The IPv4 address at which a NAT64 or 6to4 address ends up."""
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    if isinstance(address, IPv6Address):
        return address.sixtofour or address
    return address


def _is_metadata(address: Address) -> bool:
    return any(address in network for network in _METADATA)


@lru_cache(maxsize=1 << 14)
def _is_public(address: Address) -> bool:
    address = _carried(address)
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return False
    special = _is_metadata(address) or any(address in network for network in _SPECIAL)
    return address.is_global and not address.is_multicast and not special


def barred(url: str, source: str) -> str | None:
    """Where a browser refuses to go, so that a page cannot aim the crawler at it.

    `bad-port` or `onion`. `source` is what leads to the URL; it may lead to its own origin.
    """
    origin = origin_of(url)
    if origin == origin_of(source):
        return None
    port = origin.rpartition(":")[2]
    if port.isdigit() and int(port) in _BAD_PORTS:
        return "bad-port"
    if hostname_of(origin).endswith(".onion"):  # RFC 7686: not even its name may be looked up
        return "onion"
    return None
