import asyncio
import contextlib
import socket
import socketserver
import threading

import dns.message
import dns.rcode
import dns.rdatatype
import dns.rrset
import pytest

from spotcrawl.services.fetch.dns.name_servers import (
    MISSING_TTL,
    LookUpFailed,
    NameServers,
    Resolved,
    SystemNames,
)
from spotcrawl.services.fetch.dns.resolver import MAX_TTL, MIN_TTL, Resolver
from spotcrawl.streams.errors import UserError

ZONE = {
    "alias.test.": [("alias.test.", 20, "CNAME", "a.test."), ("a.test.", 90, "A", "127.3.0.1")],
    "six.test.": [("six.test.", 90, "AAAA", "::1")],
}


class NameServer(socketserver.UDPServer):
    """Knows ZONE, lacks `missing.test` and `gone.test`, and has one address for the rest."""

    def __init__(self, rcode=dns.rcode.NOERROR):
        super().__init__(("127.0.0.1", 0), None)
        self.rcode, self.asked = rcode, []
        self.name = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def finish_request(self, request, client):
        query = dns.message.from_wire(request[0])
        name, reply = str(query.question[0].name), dns.message.make_response(query)
        self.asked.append(name)
        if self.rcode is None:
            return
        reply.set_rcode(
            dns.rcode.NXDOMAIN if name in ("missing.test.", "gone.test.") else self.rcode
        )
        if name == "gone.test.":
            reply.authority = [dns.rrset.from_text("test.", 99, "IN", "SOA", ". . 1 1 1 1 7")]
        for owner, ttl, kind, value in ZONE.get(name, [(name, 90, "A", "127.3.0.1")]):
            if not reply.rcode() and kind in ("CNAME", query.question[0].rdtype.name):
                reply.answer.append(dns.rrset.from_text(owner, ttl, "IN", kind, value))
        self.socket.sendto(reply.to_wire(), client)


@pytest.fixture
def name_server():
    with contextlib.ExitStack() as stack:

        def start(*arguments):
            server = stack.enter_context(NameServer(*arguments))
            stack.callback(server.shutdown)
            return server

        yield start


def look_up(servers, names, seconds=20):
    async def run():
        source = NameServers([server.name for server in servers], seconds)
        return [await source.look_up(name) for name in names]

    return asyncio.run(run())


NAMES = [f"n{n}.test" for n in range(6)]


def test_servers_are_used_in_turn(name_server):
    servers = [name_server() for _ in range(3)]
    assert look_up(servers, NAMES) == [Resolved(("127.3.0.1",), 90)] * 6
    assert [len(server.asked) for server in servers] == [2, 2, 2]


@pytest.mark.parametrize("rcode", [dns.rcode.SERVFAIL, dns.rcode.REFUSED])
def test_a_failing_server_is_passed_over(name_server, rcode):
    assert all(answer.addresses for answer in look_up([name_server(rcode), name_server()], NAMES))
    with pytest.raises(LookUpFailed, match=rcode.name):
        look_up([name_server(rcode)], ["a.test"])


@pytest.mark.slow
def test_a_dead_server_costs_one_wait_and_not_one_for_each_name(name_server):
    dead = name_server(None)
    assert all(answer.addresses for answer in look_up([dead, name_server()], NAMES, seconds=1))
    assert len(dead.asked) == 1
    with pytest.raises(LookUpFailed, match="no name server answers"):
        look_up([dead], ["a.test"], seconds=0.02)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("alias.test", Resolved(("127.3.0.1",), 20)),
        ("six.test", Resolved(("::1",), 90)),
        ("missing.test", Resolved((), MISSING_TTL)),
        ("gone.test", Resolved((), 7)),
    ],
)
def test_an_answer_lasts_as_long_as_its_shortest_record(name_server, name, answer):
    assert look_up([name_server()], [name]) == [answer]


@pytest.mark.parametrize("text", ["dns.test", "127.0.0.1:x", "127.0.0.1:70000", ""])
def test_a_bad_dns_option_is_told_plainly(text):
    with pytest.raises(UserError, match="--dns"):
        NameServers([text])


def test_the_system_tells_a_missing_name_from_a_failure(monkeypatch):
    def getaddrinfo(name, *arguments, **options):
        if name != "a.test":
            raise socket.gaierror(socket.EAI_NONAME if name == "b.test" else socket.EAI_AGAIN, "no")
        return [(0, 0, 0, "", ("127.3.0.1", 0))] * 2

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    assert asyncio.run(SystemNames().look_up("a.test")).addresses == ("127.3.0.1",)
    assert asyncio.run(SystemNames().look_up("b.test")).addresses == ()
    with pytest.raises(LookUpFailed):
        asyncio.run(SystemNames().look_up("c.test"))


class Cache:
    """A resolver with a clock that the test sets, and a source that counts."""

    def __init__(self, answer, size=10):
        self.answer, self.asked, self.now = answer, [], 0.0
        self.resolver = Resolver(self.look_up, lambda: self.now, size)

    async def look_up(self, name):
        self.asked.append(name)
        await asyncio.sleep(0)
        if self.answer is None:
            raise LookUpFailed("no name server answers")
        return self.answer

    def ask(self, name, at=0.0):
        self.now = at
        with contextlib.suppress(LookUpFailed):
            return asyncio.run(self.resolver.addresses_of(name))


@pytest.mark.parametrize(
    ("answer", "lasts"),
    [
        (Resolved(("127.3.0.1",), 90), 90),
        (Resolved(("127.3.0.1",), 0), MIN_TTL),
        (Resolved(("127.3.0.1",), 10**9), MAX_TTL),
        (Resolved((), 30), 30),
        (None, MIN_TTL),
    ],
)
def test_an_entry_lasts_for_its_ttl(answer, lasts):
    cache = Cache(answer)
    assert cache.ask("a.test") == cache.ask("a.test", lasts - 0.1) == (answer and answer.addresses)
    assert len(cache.asked) == 1
    cache.ask("a.test", lasts)
    assert len(cache.asked) == 2


def test_the_least_used_name_makes_room():
    cache = Cache(Resolved(("127.3.0.1",), 90), size=2)
    for name in "abacab":
        cache.ask(name)
    assert cache.asked == list("abcb")


def test_waiters_share_one_look_up_and_outlive_the_first():
    async def run(cache):
        first, second = (asyncio.create_task(cache.resolver.addresses_of("a")) for _ in range(2))
        await asyncio.sleep(0)
        first.cancel()
        assert (await second, cache.asked) == (("127.3.0.1",), ["a"])

    asyncio.run(run(Cache(Resolved(("127.3.0.1",), 90))))


def test_addresses_and_localhost_are_not_looked_up():
    cache = Cache(None)
    assert cache.ask("[::1]") == ("::1",)
    assert "127.0.0.1" in cache.ask("app.localhost")
    assert not cache.asked
