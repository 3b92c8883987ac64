"""The guard as a function: nothing here opens a socket."""

import pytest

from spotcrawl.services.rules.urls.addresses import AddressGuard

NOT_PUBLIC = """
    127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 127.0.0.1. 0 0.0.0.0 10.1.2.3 172.16.0.1
    192.168.1.1 169.254.169.254 168.63.129.16 100.100.100.200 192.0.0.192 198.18.0.1 224.0.0.1
    240.0.0.1 255.255.255.255 :: ::1 [::1] fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1
    ::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::127.0.0.1 ::ffff:0:7f00:1 64:ff9b::a00:1 64:ff9b:1::1
    2002:7f00:1:: 2002:a9fe:a9fe::1 2001:0:1::1 2001:db8::1 a.test
""".split()


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_what_is_not_public_is_refused_in_every_spelling(address):
    assert not AddressGuard().allows(address, "a.test")


@pytest.mark.parametrize(
    "address", ["93.184.216.34", "2a00:1::1", "::ffff:5db8:1", "64:ff9b::5db8:1", "2002:5db8:1::"]
)
def test_public_addresses_are_allowed(address):
    assert AddressGuard().allows(address, "a.test")


def test_an_allowed_network_opens_only_itself():
    guard = AddressGuard(["10.1.2.3/16", "fd12::/16"])
    assert all(guard.allows(x, "a.test") for x in ["10.1.9.9", "::ffff:10.1.0.1", "fd12::1"])
    assert not any(guard.allows(x, "a.test") for x in ["10.2.0.1", "64:ff9b::a01:1", "fd13::1"])


def test_an_allowed_host_opens_its_address_to_no_other_name():
    guard = AddressGuard([], ["wiki.test", "[::1]"])
    assert guard.allows("10.0.0.1", "wiki.test")
    assert guard.allows("::1", "[::1]")
    assert not guard.allows("10.0.0.1", "other.test")


def test_an_allowed_name_cannot_be_pointed_at_the_credentials():
    assert not AddressGuard([], ["wiki.test"]).allows("169.254.169.254", "wiki.test")
