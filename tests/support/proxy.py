"""Tinyproxy on loopback, behind a password. It is to be asked only for addresses, not names."""

import contextlib
import socket
import subprocess

from tests.support.crawls import wait_for
from tests.support.tools import need

OUTGOING_ADDRESS = "127.3.251.1"
PASSWORD = "gate7c1e9a40b"


@contextlib.contextmanager
def tinyproxy(folder):
    """Yields its URL, with the user and password."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    config = folder / "tinyproxy.conf"
    config.write_text(
        f"Listen 127.0.0.1\nPort {port}\nBind {OUTGOING_ADDRESS}\nBasicAuth ann {PASSWORD}\n"
        "Timeout 60\nMaxClients 50\nLogLevel Error\n"
    )
    with subprocess.Popen([need("tinyproxy"), "-d", "-c", config]) as process:
        try:
            wait_for(lambda: _listens(port))
            yield f"http://ann:{PASSWORD}@127.0.0.1:{port}"
        finally:
            process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
