"""The parts of the Lessons page."""

__all__: list[str] = []
