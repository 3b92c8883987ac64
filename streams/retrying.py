"""Trying again until a deadline, and a deadline for a call that keeps none."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from confluent_kafka import KafkaException
from tenacity import Retrying, retry_if_exception, retry_if_result, stop_after_delay, wait_fixed

T = TypeVar("T")


def patiently(ask: Callable[[], T], seconds: float = 30.0) -> T:
    """A broker that has just started, or a topic just made, says "not leader" for a moment."""
    retrying = Retrying(
        retry=retry_if_exception(_may_pass),
        stop=stop_after_delay(seconds),
        wait=wait_fixed(0.1),
        reraise=True,
    )
    return retrying(ask)


def wait_until(condition: Callable[[], bool], seconds: float, rest: float = 0.05) -> bool:
    """False if the time ran out."""
    retrying = Retrying(
        retry=retry_if_result(lambda holds: not holds),
        stop=stop_after_delay(seconds),
        wait=wait_fixed(rest),
        retry_error_callback=lambda state: False,
    )
    return retrying(condition)


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, KafkaException) and "AUTH" not in error.args[0].name()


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
