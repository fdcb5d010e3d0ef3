"""Collaboration: pack a project into one file, and merge another copy's changes."""
