"""Runtimes, the function classifier, the vote and their evaluation."""
