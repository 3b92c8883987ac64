"""Passes the dead letters to the view. After `dlq replay` they are read anew."""

import time
from collections.abc import Iterator

from spotcrawl.ops.broker.connection import Connection
from spotcrawl.ops.dashboard.view import View
from spotcrawl.ops.dlq.letters import Letters
from spotcrawl.streams.dead_letters import DeadLetter

_READ_SECONDS = 1.0  # at a time, so that a long DLQ does not hold up the rest of the page


class RecentLetters:
    def __init__(self, view: View, connection: Connection) -> None:
        self._view = view
        self._connection = connection
        self._letters: Letters | None = None
        self._unread: Iterator[DeadLetter] | None = None

    @property
    def are_behind(self) -> bool:
        return self._unread is not None

    def refresh(self) -> None:
        unread = self._unread
        self._unread = None
        if self._letters is None or self._letters.are_outdated():
            self.close()
            self._letters = Letters(self._connection)
            self._view.forget_letters()
            unread = None
        unread = unread or self._letters.new()
        deadline = time.monotonic() + _READ_SECONDS
        for letter in unread:
            self._view.add_letter(letter)
            if time.monotonic() > deadline:
                self._unread = unread
                return

    def close(self) -> None:
        if self._letters:
            self._letters.close()
        self._letters = None
