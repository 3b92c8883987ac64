"""Which blocks are the main text."""
