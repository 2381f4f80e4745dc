"""What students hand in: a folder, a zip or a notebook, and a whole class of those."""
