"""The documents as a data set: chosen, cleaned, cut into pieces, and written."""

from spotcrawl.ops.corpus.export.command import export, print_changes

__all__ = ["export", "print_changes"]
