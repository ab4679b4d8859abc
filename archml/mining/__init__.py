"""Graphs to frequent patterns, and patterns to sparse features."""
