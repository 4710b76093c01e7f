"""The parts of the Graphs page."""

__all__: list[str] = []
