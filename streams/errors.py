"""Failures that are told to the user as they are, without a traceback."""


class UserError(Exception):
    """Its message says what was wrong, where, and what to do."""


class UsageError(UserError):
    """A wrong command, option or argument."""


class RecordsLostError(UserError):
    """Kafka lacks records that it had acknowledged. The message tells how that shows."""
