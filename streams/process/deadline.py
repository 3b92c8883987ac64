"""A deadline for a call into a library that may not keep its own."""

import threading
from collections.abc import Callable
from concurrent.futures import Future


def call_within(seconds: float, call: Callable[[], None]) -> None:
    """Raises TimeoutError, and leaves the call to its thread, which keeps no process alive."""
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            call()
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    threading.Thread(target=run, daemon=True).start()
    outcome.result(seconds)
