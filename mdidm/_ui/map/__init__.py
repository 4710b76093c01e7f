"""The parts of the Map page."""

__all__: list[str] = []
