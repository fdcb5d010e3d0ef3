"""Planning, running and recording a training run."""
