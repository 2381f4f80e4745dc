"""A replay as HTML: a page of its own, a part of a larger one, or a cell of a notebook."""
