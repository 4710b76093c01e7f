"""Analyses of one graph or two."""
