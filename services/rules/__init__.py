"""The web's rules. They do no I/O, and every way into the pipeline uses this one copy."""
