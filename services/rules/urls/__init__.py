"""What a URL is, and whether it is followed."""
