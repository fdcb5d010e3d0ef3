"""Background jobs, which run off the GUI thread."""
