"""Figures of the approximation's error and the exact solver's cost."""
