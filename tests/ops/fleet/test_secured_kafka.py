"""SASL over TLS, on the real broker."""

import json

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from spotcrawl.ops.broker.embedded import EmbeddedBroker
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.kafka.cluster import Cluster
from tests.support.crawls import Crawl

PASSWORD, WRONG = "heron-over-the-weir", "otter-under-the-bridge"


@pytest.fixture
def authority(tmp_path):
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "authority.pem")
    return made


@pytest.fixture
def secured(tmp_path, web, authority, free_address):
    """A crawl that knows only the secured listener. Its `cluster` is the test's own way in."""
    certificate = authority.issue_cert(free_address.rpartition(":")[0])
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(  # the only form that Kafka reads
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
    properties = {
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SAFE:SASL_SSL",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.key": pkcs8.decode(),
        "ssl.keystore.certificate.chain": certificate.cert_chain_pems[0].bytes().decode(),
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.safe.plain.sasl.jaas.config": f'{login} user_crawler="{PASSWORD}";',
    }
    listener = f"SAFE://{free_address}"
    broker = EmbeddedBroker(Settings(dir=tmp_path / "broker"), properties, listener=listener)
    crawl = Crawl(tmp_path / "client", web, free_address)
    try:
        broker.ensure()
        crawl.cluster = Cluster(broker.address)
        crawl.cluster.partition_counts(60)
        yield crawl
    finally:
        crawl.close()
        broker.stop(0)


def test_every_client_logs_in_and_none_tells_the_password(secured, web, tmp_path):
    def login(password, trusted=True):
        settings = ["security.protocol=SASL_SSL", "sasl.mechanism=PLAIN", "sasl.username=crawler"]
        settings += [f"sasl.password={password}"]
        settings += [f"ssl.ca.location={tmp_path / 'authority.pem'}"] * trusted
        return [word for setting in settings for word in ("--kafka", setting)]

    # These wait for their timeout while the crawl runs.
    refused = [
        secured.start("status", *login(WRONG)),
        secured.start("run", "rank", *login(WRONG)),
    ]
    mistrustful = secured.start("status", *login(PASSWORD, trusted=False))

    secured.run("topics", "create", *login(PASSWORD))
    rank = secured.start("run", "rank", *login(PASSWORD))
    urls = web.site("mill.test").tree(5)
    secured.run("seed", urls[0], *login(PASSWORD))
    secured.run("crawl", *login(PASSWORD))
    assert secured.times_stored(urls) == [1] * 5

    rank.until(lambda: secured.records(secured.names.rank_changelog))  # Faust read and wrote
    commands = [("status", "--json"), ("dlq", "list"), ("pause", "mill.test")]
    status, *others = [secured.start(*command, *login(PASSWORD)) for command in commands]
    assert json.loads(status.finish().out)["pages"] == 5
    for other in others:
        other.finish()

    for process in refused:
        assert "refused this client" in process.finish(1).err
        assert "Invalid username or password" in process.err
    assert "certificate verify failed" in mistrustful.finish(1).err

    rank.kill()
    files = [file for file in secured.folder.rglob("*") if file.is_file()]
    assert secured.dir / "state" / "logs" / "fetch.log" in files
    for secret in (PASSWORD, WRONG):
        assert not [file for file in files if secret.encode() in file.read_bytes()]
