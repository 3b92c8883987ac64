"""What a page says of itself: title, dates and licence."""
