"""Figures of one graph or two."""
