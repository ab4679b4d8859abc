"""`optimize`: the best machine and flags for a suite, or their Pareto front."""
