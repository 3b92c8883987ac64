"""A real broker that clients reach only over a slow link."""

import contextlib
import socket
import threading
import time

from spotcrawl.ops.broker.embedded import EmbeddedBroker
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.kafka.cluster import Cluster

CREATE_TOPICS = 19  # Kafka's number for that request


class SlowLink:
    """Each direction of a connection carries `bytes_a_second`. `delays` are by kind of request."""

    def __init__(self, folder, bytes_a_second):
        self.bytes_a_second, self.delays = bytes_a_second, {}
        self._server = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._server.getsockname()[1]}"
        advertised = {"advertised.listeners": f"PLAINTEXT://{self.address}"}
        self._broker = EmbeddedBroker(Settings(dir=folder), advertised)

    def __enter__(self):
        self._broker.ensure()
        threading.Thread(target=self._accept, daemon=True).start()
        Cluster(self.address).partition_counts(120)
        return self

    def __exit__(self, *error):
        self._server.close()
        self._broker.stop(0)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._server.accept()
                broker = socket.create_connection(("127.0.0.1", self._broker.port))
                for way in ((client, broker, self.delays), (broker, client, {})):
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, source, target, delays):
        with contextlib.suppress(OSError), source.makefile("rb") as stream:
            while size := stream.read(4):
                message = stream.read(int.from_bytes(size))
                delay = delays.get(int.from_bytes(message[:2]), 0)
                time.sleep(delay + len(message) / self.bytes_a_second)
                target.sendall(size + message)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
        source.close()
