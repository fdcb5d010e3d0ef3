"""The window in other languages, as Qt catalogues."""
