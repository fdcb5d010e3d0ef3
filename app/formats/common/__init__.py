"""Components shared by all label formats."""
