"""The parts of the Stability page."""

__all__: list[str] = []
