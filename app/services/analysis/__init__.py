"""Counts, regions and tracks, as functions of tables of objects. Nothing here writes."""
