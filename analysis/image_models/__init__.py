"""Models as observers on the pair task: `analysis.pairs --images` and `--predictions`."""
