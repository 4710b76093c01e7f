"""Figures of a whole data set."""
