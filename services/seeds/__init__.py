"""Seeds from files, as people save them."""
