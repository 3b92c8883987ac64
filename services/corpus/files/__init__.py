"""The output's schema and formats, and whether its files are whole."""
