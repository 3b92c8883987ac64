"""Single pages, from the web or from files, with no broker and no folder."""
