"""Messages between the pool and a worker. multiprocessing's pipe copies a body three times."""

import pickle
import select
import socket
import struct
from typing import Any

_SIZES = struct.Struct("=QQ")  # of the pickle, and of the body
_BUFFER_BYTES = 1 << 20  # so that most pages are sent without a wait


class Channel:
    def __init__(self, end: socket.socket) -> None:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        end.setblocking(True)  # whatever default timeout the user's program has set
        self._socket = end
        self._poll = select.poll()
        self._poll.register(end, select.POLLIN)

    def send(self, message: object, body: bytes = b"") -> None:
        pickled = pickle.dumps(message)
        parts = [_SIZES.pack(len(pickled), len(body)), pickled, body]
        sent = self._socket.sendmsg(parts)
        if sent < sum(map(len, parts)):  # a signal has cut it short
            self._socket.sendall(b"".join(parts)[sent:])

    def has_message(self, seconds: float) -> bool:
        return bool(self._poll.poll(seconds * 1000))

    def receive(self) -> tuple[Any, bytes]:
        """A message and its body. Raises EOFError if the other end has closed."""
        pickled, body = map(self._read, _SIZES.unpack(self._read(_SIZES.size)))
        return pickle.loads(pickled), body

    def close(self) -> None:
        self._socket.close()

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            part = self._socket.recv(size - len(data), socket.MSG_WAITALL)
            if not part:
                raise EOFError
            data += part
        return data
