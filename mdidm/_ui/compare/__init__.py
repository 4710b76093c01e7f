"""The parts of the Compare page."""

__all__: list[str] = []
