"""Arguments and terminal output, nothing else."""
