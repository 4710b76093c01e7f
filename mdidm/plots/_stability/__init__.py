"""Figures of a model's outputs against the distances."""
