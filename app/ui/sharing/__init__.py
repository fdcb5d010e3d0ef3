"""Dialogs that pack a project and merge another copy of it."""
