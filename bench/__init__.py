"""The benchmark: what mtrack costs, as ratios from one run."""
