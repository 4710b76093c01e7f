"""The parts of the Graphs page."""
