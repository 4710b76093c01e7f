"""Analyses of a whole data set."""
