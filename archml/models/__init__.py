"""Empirical models of a response over a design space, and what they say of each parameter."""
