"""Speed and long-running accuracy checks. `python -m benchmarks` runs them all."""
