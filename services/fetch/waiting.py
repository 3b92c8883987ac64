"""How long fetch waits for a host's turn before it hands the lease back."""

MAX_WAIT = 10.0  # a longer wait is left to the frontier, so that it takes up no lease


class TooLong(Exception):
    """The lease is better handed back, for at least `seconds`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
