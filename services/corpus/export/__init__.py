"""The documents as a data set: chosen, cleaned, cut into pieces, and written."""
