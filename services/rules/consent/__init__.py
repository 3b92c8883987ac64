"""What a page's owner allows."""
