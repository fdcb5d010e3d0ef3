"""The domain types, as frozen dataclasses."""
