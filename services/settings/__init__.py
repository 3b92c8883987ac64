"""The options with their traits, the `[[site]]` rules, and where they are read from."""
