"""Projects, their statistics and their runs."""
