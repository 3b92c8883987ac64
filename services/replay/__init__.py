"""Reading WARC files, for `reextract`, `ingest` and `recover`."""
