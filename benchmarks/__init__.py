"""Speed and accuracy figures. `docs/benchmarks.md` has the commands and the results."""
