"""From a response to its outcome."""
