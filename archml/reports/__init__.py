"""Plots and single-file HTML reports, made from tables."""
