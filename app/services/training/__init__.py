"""Training on a project, and the forecast of a run."""
