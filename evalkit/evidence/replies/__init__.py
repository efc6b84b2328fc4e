"""Every case and whole reply of some exported runs, for the end of a page."""
