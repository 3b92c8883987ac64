"""One walk over the tree, which leaves its text as blocks inside regions."""
