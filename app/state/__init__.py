"""The open project as Qt models, undo commands and signals."""
