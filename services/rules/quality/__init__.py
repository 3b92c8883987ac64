"""A text's length in words, and the rules of Gopher and FineWeb that it breaks."""
