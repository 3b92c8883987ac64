"""A crawl's output: its files, the present state of its pages, and what is made of them."""
